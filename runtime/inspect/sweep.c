#include "inspect/sweep.h"

#include "heap/reserve.h"
#include "inspect/reclaim.h"
#include "os/lock.h"
#include "os/task.h"
#include "os/text.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>

enum {
    // Reading this much takes about 30 ms. A copy stops the program for less, but costs it a page
    // fault for each page that it then writes.
    MOST_IN_PLACE = 192 * MIB,
    MOST_FAILURES = 8,
};

static size_t owner; // the process in which a thread is at work here, or 0. It guards the rest

// The process's id once it has a seccomp filter of its own, and may not even ask for that; or 0.
static size_t confined_process;

static struct sweep {
    struct scan scan;
    enum { IDLE, SCANNING, RECLAIMING } phase;
    size_t next_unit;
    size_t failures; // in a row
    bool shuns_copy; // the last one has failed
} sweep;

// A sweep is needed most when address space has run out, so what it maps is set aside beforehand.
static struct {
    void *start;
    size_t bytes;
} room;

// The acquire pairs with the release in leave.
static bool enter(void) {
    size_t process = PEEK(confined_process) ?: task_process_id();
    size_t before = __atomic_exchange_n(&owner, process, __ATOMIC_ACQUIRE);
    if (before != 0 && before != process) { // a fork without handlers has left that thread behind
        sweep = (struct sweep){0};
    }
    return before != process;
}

static void leave(void) {
    POKE(waiting.is_being_swept, sweep.phase != IDLE);
    __atomic_store_n(&owner, 0, __ATOMIC_RELEASE);
}

void sweep_forget(void) {
    if (owner != 0) {
        sweep = (struct sweep){0};
        room.start = NULL;
        leave();
    }
}

static void warn(const char *cause, bool reuses) {
    static bool has_warned[2];
    char buffer[200];
    struct text message = text_in(buffer, sizeof buffer);
    text_add(&message, "quarantine=sweep cannot scan, because ");
    text_add(&message, cause);
    text_add(&message, reuses ? ". Freed memory is reused after a delay, even if a pointer remains"
                              : ". Freed memory is not reused until it can");
    if (!has_warned[reuses]) {
        has_warned[reuses] = true;
        print_message(buffer);
    }
}

static void give_up_room(void) {
    if (room.start != NULL) {
        pages_unmap(room.start, room.bytes);
    }
    room.start = NULL;
}

static bool take_room(size_t bytes) {
    void *start = mmap(pages_hidden_place(), bytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED) {
        give_up_room();
        room.start = start;
        room.bytes = bytes;
    }
    return start != MAP_FAILED;
}

// Where there is no room for a heap of twice the size, the heap cannot grow much either.
static void set_room_aside(void) {
    enum { SPARE_PAGES = 64 };
    size_t units = 2 * reserve_units_in_use();
    if (!take_room(round_up(verdict_bytes_for(units), page_size) + SPARE_PAGES * page_size) &&
        room.start == NULL) {
        take_room(room.bytes);
    }
    POKE(waiting.covered_units, units * 3 / 4);
}

static void end(int error) {
    scan_release(&sweep.scan);
    set_room_aside();
    sweep.phase = IDLE;
    sweep.shuns_copy = error == ECHILD;
    sweep.failures = error != 0 ? sweep.failures + 1 : 0;
    if (sweep.failures == MOST_FAILURES) {
        warn(scan_problem(error), false);
    }
}

// Asked once, with every lock held, at the instant that the verdict is about.
static size_t open_round(void) {
    waiting.round = (uint16_t)(waiting.round % UINT16_MAX + 1); // new units have 0
    return verdict_bytes();
}

// To wait for such a cause to pass would use up all memory. A shortage does pass, and a client may
// be able to bring it about, so it must not end the defence.
static bool is_lasting(int error) {
    bool is_shortage = error == ENOMEM || error == EMFILE || error == ENFILE || error == EIO;
    return error == ETIMEDOUT ? sweep.failures + 1 >= MOST_FAILURES
                              : error != 0 && error != ECHILD && !is_shortage;
}

static int start_blind(void) {
    scan_release(&sweep.scan);
    sweep.scan = (struct scan){verdict_assume, .result_bytes = open_round};
    return scan_start_blind(&sweep.scan);
}

static void fail(int error) {
    if (is_lasting(error)) {
        warn(scan_problem(error), true);
        error = start_blind();
    }
    if (error != 0) {
        end(error);
    }
}

static void begin(void) {
    POKE(waiting.bytes, 0);
    give_up_room();
    sweep.scan = (struct scan){verdict_reach, open_round,
                               .most_in_place = sweep.shuns_copy ? SIZE_MAX : MOST_IN_PLACE};
    sweep.phase = SCANNING;
    int error = confined_process != 0 ? start_blind() : scan_start(&sweep.scan);
    if (error != 0) {
        fail(error);
    }
}

static void take_verdict(bool waits) {
    int error = scan_finish(&sweep.scan, waits);
    if (error == 0) {
        const struct verdict *verdict = sweep.scan.result;
        POKE(waiting.read_bytes, verdict->read_bytes);
        reclaim_runs(verdict);
        sweep.next_unit = 0;
        sweep.phase = RECLAIMING;
    } else if (error != EINPROGRESS) {
        fail(error);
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
    return !lock_is_any_held() && (PEEK(confined_process) != 0 || !task_is_borrowing());
}

void sweep_step(void) {
    int saved_errno = errno;
    POKE(waiting.wants_attention, false);
    if (may_sweep() && enter()) {
        if (sweep.phase == IDLE && waiting_is_due()) {
            begin();
        } else if (sweep.phase == IDLE && waiting_lacks_room()) {
            set_room_aside();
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

// Another thread's step is short. If it is this thread's, below a signal handler, it never ends.
static bool enter_patiently(void) {
    enum { MOST_NAPS = 1000, NAP_NANOSECONDS = 1000 * 1000 };
    bool has_entered = enter();
    for (size_t naps = 0; !has_entered && naps < MOST_NAPS; naps++) {
        // A sleep that any filter allows.
        syscall(SYS_futex, &(uint32_t){0}, FUTEX_WAIT_PRIVATE, 0,
                &(struct timespec){.tv_nsec = NAP_NANOSECONDS});
        has_entered = enter();
    }
    return has_entered;
}

bool sweep_now(void) {
    int saved_errno = errno;
    bool is_done = false;
    if (PEEK(waiting.has_begun) && may_sweep() && enter_patiently()) {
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

void sweep_give_up_scans(void) {
    int saved_errno = errno;
    if (PEEK(confined_process) == 0 && may_sweep()) {
        bool has_entered = enter_patiently();
        POKE(confined_process, task_process_id());
        if (has_entered) {
            finish();
            leave();
        }
        if (PEEK(waiting.has_begun)) {
            warn("the program sets a seccomp filter", true);
        }
    }
    errno = saved_errno;
}
