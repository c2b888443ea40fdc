#include "inspect/recorder.h"

#include "heap/settings.h"
#include "inspect/call_log.h"
#include "inspect/record_file.h"
#include "inspect/snapshot.h"
#include "os/task.h"

#include <errno.h>

struct lock call_log_lock;
struct call_log *call_log;
THREAD_LOCAL volatile bool call_log_is_busy;

static bool is_finished;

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
}

void recorder_start(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

bool recorder_is_needed(void) {
    return record_kind(setting(OPTION_RECORD)) != RECORD_OFF || PEEK(call_log) != NULL;
}

static void write_snapshot(size_t option) {
    char path[RECORD_PATH_BYTES] = ""; // the scan reads it, and must find no old pointer
    int descriptor = record_file_create(path, option);
    if (descriptor < 0) {
        record_file_complain(path, errno);
        return;
    }
    bool only_leaks = record_kind(option) == RECORD_LEAKS;
    int error = snapshot_write(descriptor, only_leaks ? SCOPE_LEAKS : SCOPE_ALL);
    syscall(SYS_close, descriptor);
    if (error != 0) {
        record_file_complain(path, error);
    }
}

void recorder_finish(void) {
    if (lock_is_any_held() || task_is_borrowing() ||
        __atomic_exchange_n(&is_finished, true, __ATOMIC_RELAXED)) {
        return;
    }
    call_log_finish();
    size_t option = setting(OPTION_RECORD);
    if (record_kind(option) == RECORD_LEAKS || record_kind(option) == RECORD_BLOCKS) {
        int saved_errno = errno;
        write_snapshot(option);
        errno = saved_errno;
    }
}
