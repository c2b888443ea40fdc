#include "inspect/call_log.h"

#include "heap/settings.h"
#include "inspect/record_file.h"
#include "inspect/recorder.h"
#include "os/clock.h"
#include "os/hash.h"
#include "os/pages.h"
#include "os/task.h"

#include <errno.h>
#include <sys/mman.h>

enum { MOVE_SLOTS = 256 };
// About two seconds. A realloc takes longer only if a violation's callback has held it up or left
// it, and that must not stop other threads for good.
enum { NAP_NANOSECONDS = 50 * 1000, MOST_NAPS = 20 * 1000 };

_Static_assert(MAPPED_FILE_LEAST_GROWTH >= 2 * RECORDING_MOST_ROOM, "see make_room");

// A child finds all of this zero, even one that was made without fork's handlers.
struct call_log {
    struct recording recording;
    struct mapped_file file;
    size_t option; // the value for which a file has been tried, or 0
    bool is_finished;
    size_t thread;
    uint64_t microseconds;
    uintptr_t moving[MOVE_SLOTS]; // by hash
};

static bool has_gap;

// Keeps room for a last record, which may have to say that there is no more.
static int make_room(struct recording *recording) {
    int error = mapped_file_grow(&call_log->file, call_log->option, &recording->next);
    if (error == 0) {
        recording->end = mapped_file_end(&call_log->file) - RECORDING_MOST_ROOM;
    }
    return error;
}

static bool is_open(const struct call_log *log) {
    return log->recording.make_room != NULL;
}

static void end_recording(struct call_log *log) {
    struct recording *recording = &log->recording;
    int error = recording->error;
    if (error != 0) {
        record_file_complain(log->file.path, error);
    }
    if (log->file.window != NULL) {
        recording->error = 0;
        recording->end = mapped_file_end(&log->file);
        if (error != 0) {
            recording_warning(recording, "the file could not grow, so later calls are missing");
        } else {
            recording_end(recording, 0, 0, 0);
        }
    }
    mapped_file_close(&log->file, recording->next);
    recording_release(recording);
    *recording = (struct recording){0};
}

static void end_if_changed(struct call_log *log, size_t option) {
    if (is_open(log) && log->option != option) {
        end_recording(log);
    }
}

static void end_if_failed(struct call_log *log) {
    if (UNLIKELY(log->recording.error != 0)) {
        end_recording(log);
    }
}

// A child of vfork adds to its parent's file, as it does to its heap, but cannot begin it.
static SLOW_PATH void follow(struct call_log *log, size_t option) {
    end_if_changed(log, option);
    enum record_kind kind = record_kind(option);
    if (log->is_finished || recorder_has_given_up() || kind < RECORD_CALLS || task_is_borrowing()) {
        return;
    }
    log->option = option;
    log->thread = 0;
    log->microseconds = clock_nanoseconds() / 1000;
    log->recording.make_room = make_room;
    recording_begin(&log->recording, kind == RECORD_CALLS ? CONTENT_TRACE : CONTENT_PROFILE, 0);
    end_if_failed(log);
}

// Whether there is a file for calls of this kind.
static bool is_ready(struct call_log *log, enum record_kind kind) {
    size_t option = setting(OPTION_RECORD);
    if (UNLIKELY(option != log->option)) {
        follow(log, option);
    }
    if (UNLIKELY(PEEK(has_gap)) && is_open(log)) {
        POKE(has_gap, false);
        recording_warning(
            &log->recording,
            "calls are missing: they came from a signal or fork handler, or memory was short");
    }
    return is_open(log) && record_kind(option) == kind;
}

static void leave(void) {
    call_log_is_busy = false;
    lock_release(&call_log_lock);
}

static SLOW_PATH struct call_log *create(void) {
    size_t bytes = round_up(sizeof(struct call_log), page_size);
    struct call_log *log = pages_map_hidden(bytes);
    if (log != NULL) {
        int saved_errno = errno;
        madvise(log, bytes, MADV_WIPEONFORK);
        errno = saved_errno;
    }
    POKE(call_log, log);
    return log;
}

// Takes the lock, or gives NULL.
static struct call_log *enter(void) {
    if (UNLIKELY(call_log_is_busy)) {
        return NULL;
    }
    lock_acquire(&call_log_lock);
    call_log_is_busy = true;
    struct call_log *log = LIKELY(call_log != NULL) ? call_log : create();
    if (UNLIKELY(log == NULL)) {
        leave();
    }
    return log;
}

static uintptr_t *move_slot(struct call_log *log, uintptr_t address) {
    return &log->moving[hash_add(0, address) % MOVE_SLOTS];
}

// Until the slot no longer has that address. The lock is let go meanwhile.
static SLOW_PATH void await_move(uintptr_t *slot, uintptr_t address) {
    int saved_errno = errno;
    for (int naps = 0; *slot == address && naps < MOST_NAPS; naps++) {
        leave();
        syscall(SYS_nanosleep, &(struct timespec){0, NAP_NANOSECONDS}, NULL);
        enter();
    }
    *slot = *slot == address ? 0 : *slot;
    errno = saved_errno;
}

static void write_call(struct call_log *log, struct recorded_call *call) {
    size_t thread = task_known_thread_id();
    if (thread != log->thread) {
        log->thread = thread;
        recording_thread(&log->recording, thread);
    }
    call->microseconds = excess_over(clock_nanoseconds() / 1000, log->microseconds);
    log->microseconds += call->microseconds;
    recording_call(&log->recording, call);
    end_if_failed(log);
}

void call_log_add(enum record_kind kind, struct recorded_call *call) {
    struct call_log *log = enter();
    if (UNLIKELY(log == NULL)) {
        POKE(has_gap, true);
        return;
    }
    int saved_errno = errno;
    if (call->result != 0 && call->result != call->passed &&
        UNLIKELY(*move_slot(log, call->result) == call->result)) {
        await_move(move_slot(log, call->result), call->result);
    }
    if (is_ready(log, kind)) {
        write_call(log, call);
    }
    errno = saved_errno;
    leave();
}

void call_log_begin_move(uintptr_t address) {
    struct call_log *log = enter();
    if (log != NULL) {
        uintptr_t *slot = move_slot(log, address);
        while (UNLIKELY(*slot != 0)) {
            await_move(slot, *slot);
        }
        *slot = address;
        leave();
    }
}

void call_log_end_move(uintptr_t address) {
    struct call_log *log = enter();
    if (log != NULL) {
        uintptr_t *slot = move_slot(log, address);
        *slot = *slot == address ? 0 : *slot;
        leave();
    }
}

void call_log_follow_option(void) {
    struct call_log *log = PEEK(call_log) != NULL ? enter() : NULL;
    if (log != NULL) {
        int saved_errno = errno;
        end_if_changed(log, setting(OPTION_RECORD));
        errno = saved_errno;
        leave();
    }
}

// A process that has made no call gets a file too, which shows that it was recorded.
void call_log_finish(void) {
    struct call_log *log = enter();
    if (log != NULL) {
        int saved_errno = errno;
        is_ready(log, RECORD_OFF);
        if (is_open(log)) {
            end_recording(log);
        }
        log->is_finished = true;
        errno = saved_errno;
        leave();
    }
}
