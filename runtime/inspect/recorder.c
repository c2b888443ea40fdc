#include "inspect/recorder.h"

#include "heap/settings.h"
#include "inspect/call_log.h"
#include "inspect/record_file.h"
#include "inspect/snapshot.h"
#include "os/task.h"
#include "os/text.h"

#include <errno.h>
#include <sys/single_threaded.h>

struct lock call_log_lock;
struct call_log *call_log;
THREAD_LOCAL volatile bool call_log_is_busy;

static bool is_finished;
static bool is_confined;
static size_t process; // as of the start or the last fork

static bool wants_snapshot(size_t option) {
    return record_kind(option) == RECORD_LEAKS || record_kind(option) == RECORD_BLOCKS;
}

// A snapshot is written only at the end, so nothing else would tell of a process that is killed.
static void mark_start(void) {
    size_t option = setting(OPTION_RECORD);
    if (!is_confined && wants_snapshot(option)) {
        int saved_errno = errno;
        record_file_mark(option);
        errno = saved_errno;
    }
}

// fork does not take the log's lock: a thread that waits for it may hold a stream, which fork takes
// later. The child drops the log, whatever state it is in.
static void before_fork(void) {
    call_log_is_busy = true;
}

static void after_fork_in_parent(void) {
    call_log_is_busy = false;
}

static void after_fork_in_child(void) {
    call_log_lock = (struct lock){0};
    call_log = NULL;
    call_log_is_busy = false;
    is_finished = false;
    process = task_known_thread_id();
    mark_start();
}

void recorder_start(void) {
    process = task_known_thread_id();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    mark_start();
}

bool recorder_is_needed(void) {
    return record_kind(setting(OPTION_RECORD)) != RECORD_OFF || PEEK(call_log) != NULL;
}

static void write_snapshot(size_t option, uintptr_t floor) {
    char path[RECORD_PATH_BYTES];
    int descriptor = record_file_create(path, option);
    if (descriptor < 0) {
        record_file_complain(path, errno);
        return;
    }
    bool only_leaks = record_kind(option) == RECORD_LEAKS;
    int error = snapshot_write(descriptor, only_leaks ? SCOPE_LEAKS : SCOPE_ALL, floor);
    syscall(SYS_close, descriptor);
    if (error != 0) {
        record_file_complain(path, error);
    }
}

void recorder_give_up(void) {
    if (!is_confined && recorder_is_needed() && !lock_is_any_held() && !task_is_borrowing()) {
        print_message("the recording ends here, because the program sets a seccomp filter");
        call_log_finish();
        POKE(is_confined, true);
    }
}

bool recorder_has_given_up(void) {
    return PEEK(is_confined);
}

// A child of _Fork may have any lock held by a thread that it lacks.
static bool is_stranded(void) {
    return !__libc_single_threaded && task_process_id() != process;
}

void recorder_finish(uintptr_t floor) {
    if (PEEK(is_confined) || lock_is_any_held() || task_is_borrowing() || is_stranded() ||
        __atomic_exchange_n(&is_finished, true, __ATOMIC_RELAXED)) {
        return;
    }
    call_log_finish();
    size_t option = setting(OPTION_RECORD);
    if (wants_snapshot(option)) {
        int saved_errno = errno;
        write_snapshot(option, floor);
        errno = saved_errno;
    }
}
