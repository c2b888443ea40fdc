#include "inspect/sweep.h"

#include "inspect/reclaim.h"
#include "os/lock.h"
#include "os/task.h"
#include "os/text.h"

#include <errno.h>

enum {
    // Reading this much takes about 30 ms. A copy stops the program for less, but costs it a page
    // fault for each page that it then writes.
    MOST_IN_PLACE = 192 * MIB,
    FAILURES_BEFORE_A_WARNING = 8,
};

static size_t owner; // the process in which a thread is at work here, or 0. It guards the rest

static struct sweep {
    struct scan scan;
    enum { IDLE, SCANNING, RECLAIMING } phase;
    size_t next_unit;
    size_t failures; // in a row
    bool shuns_copy; // the last one has failed
} sweep;

// The acquire pairs with the release in leave.
static bool enter(void) {
    size_t process = task_process_id();
    size_t before = __atomic_exchange_n(&owner, process, __ATOMIC_ACQUIRE);
    if (before != 0 && before != process) { // fork has left that thread behind
        sweep = (struct sweep){0};
    }
    return before != process;
}

static void leave(void) {
    POKE(waiting.is_being_swept, sweep.phase != IDLE);
    __atomic_store_n(&owner, 0, __ATOMIC_RELEASE);
}

static void warn(int error) {
    static bool has_warned;
    char buffer[200];
    struct text message = text_in(buffer, sizeof buffer);
    text_add(&message, "quarantine=sweep cannot scan, because ");
    text_add(&message, scan_problem(error));
    text_add(&message, ". Freed memory is not reused until it can; quarantine=short needs no scan");
    if (!has_warned) {
        has_warned = true;
        print_message(buffer);
    }
}

static void end(int error) {
    scan_release(&sweep.scan);
    sweep.phase = IDLE;
    sweep.shuns_copy = error == ECHILD;
    sweep.failures = error != 0 ? sweep.failures + 1 : 0;
    if (sweep.failures == FAILURES_BEFORE_A_WARNING) {
        warn(error);
    }
}

// Asked once, with every lock held, at the instant that the verdict is about.
static size_t open_round(void) {
    waiting.round = (uint16_t)(waiting.round % UINT16_MAX + 1); // new units have 0
    return verdict_bytes();
}

static void begin(void) {
    POKE(waiting.bytes, 0);
    sweep.scan = (struct scan){verdict_reach, open_round,
                               .most_in_place = sweep.shuns_copy ? SIZE_MAX : MOST_IN_PLACE};
    sweep.phase = SCANNING;
    int error = scan_start(&sweep.scan);
    if (error != 0) {
        end(error);
    }
}

static void take_verdict(bool waits) {
    int error = scan_finish(&sweep.scan, waits);
    if (error == 0) {
        const struct verdict *verdict = sweep.scan.result;
        POKE(waiting.root_bytes, verdict->root_bytes);
        reclaim_runs(verdict);
        sweep.next_unit = 0;
        sweep.phase = RECLAIMING;
    } else if (error != EINPROGRESS) {
        end(error);
    }
}

static void go_on(bool waits) {
    if (sweep.phase == SCANNING) {
        take_verdict(waits);
    }
    if (sweep.phase == RECLAIMING) {
        const struct verdict *verdict = sweep.scan.result;
        sweep.next_unit = reclaim_slots(verdict, sweep.next_unit);
        if (sweep.next_unit >= verdict->unit_count) {
            end(0);
        }
    }
}

static bool may_sweep(void) {
    return !lock_is_any_held() && !task_is_borrowing();
}

void sweep_step(void) {
    int saved_errno = errno;
    POKE(waiting.wants_attention, false);
    if (may_sweep() && enter()) {
        if (sweep.phase == IDLE && waiting_is_due()) {
            begin();
        }
        go_on(waiting_is_overdue()); // a program that outruns the copy has to wait for it
        leave();
    }
    errno = saved_errno;
}

static void finish(void) {
    while (sweep.phase != IDLE) {
        go_on(true);
    }
}

bool sweep_now(void) {
    // Another thread's step is short. If it is this thread's, below a signal handler, it never ends.
    enum { MOST_NAPS = 1000, NAP_NANOSECONDS = 1000 * 1000 };
    if (!PEEK(waiting.has_begun) || !may_sweep()) {
        return false;
    }
    int saved_errno = errno;
    bool has_entered = enter();
    for (size_t naps = 0; !has_entered && naps < MOST_NAPS; naps++) {
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
        has_entered = enter();
    }
    bool is_done = false;
    if (has_entered) {
        finish();
        do {
            begin();
            finish();
        } while (sweep.shuns_copy);
        is_done = sweep.failures == 0;
        leave();
    }
    errno = saved_errno;
    return is_done;
}
