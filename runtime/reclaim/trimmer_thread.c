#include "reclaim/trimmer_thread.h"

#include "heap/misuse.h"
#include "heap/settings.h"
#include "heap/upkeep.h"
#include "inspect/uncounted.h"
#include "os/clock.h"
#include "os/task.h"
#include "os/text.h"
#include "reclaim/expiry.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/prctl.h>

#define MILLISECOND ((uint64_t)1000 * 1000)
#define SECOND (1000 * MILLISECOND)

enum {
    STALL_DIVISOR = 10, // memory is short if tasks have waited for it this share of the time
    // While it stays short, all is shed in rounds 1, 2, 4 and so on, and then once in this many.
    LONGEST_RESPITE = 64,
    MOST_WAKES_IN_A_ROUND = 16, // deadlines that lie closer together are met together
};

static struct {
    const struct trimmer_hooks *hooks;
    pthread_t thread;
    size_t id;
    uint32_t wakes; // a futex
    bool is_dismissed;
} trimmer;

struct watch {
    uint64_t last_round;
    uint64_t stalls_since;
    uint64_t stalled_microseconds;
    bool is_stalling;
    size_t short_rounds;
};

// Over a second at least, or one compaction would count.
static bool is_stalling(struct watch *watch, uint64_t stalled, uint64_t now) {
    if (now - watch->stalls_since >= SECOND) {
        uint64_t more = excess_over(stalled, watch->stalled_microseconds);
        watch->is_stalling = watch->stalled_microseconds != 0 &&
                             more > (now - watch->stalls_since) / 1000 / STALL_DIVISOR;
        watch->stalls_since = now;
        watch->stalled_microseconds = stalled;
    }
    return watch->is_stalling;
}

static void make_round(struct watch *watch, uint64_t now) {
    struct shortage shortage = shortage_survey();
    shortage.is_short |= is_stalling(watch, shortage.stalled_microseconds, now);
    upkeep_note_shortage(shortage);
    watch->short_rounds = shortage.is_short ? watch->short_rounds + 1 : 0;
    bool sheds = shortage.is_short && (is_power_of_two(watch->short_rounds) ||
                                       watch->short_rounds % LONGEST_RESPITE == 0);
    if (sheds) {
        expiry_shed();
    }
    if (setting(OPTION_TRIM) == TRIM_OFF) {
        return;
    }
    if (sheds) {
        trimmer.hooks->trim(0);
    }
    upkeep_in_full(trimmer.hooks->own_cache());
    report_any_damage(CALL("malloc_trim"));
}

static void sleep_for(uint64_t nanoseconds, uint32_t wakes) {
    struct timespec limit = {(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
    syscall(SYS_futex, &trimmer.wakes, FUTEX_WAIT_PRIVATE, wakes, &limit);
}

static void *run(void *unused) {
    syscall(SYS_prctl, PR_SET_NAME, "moat-trimmer");
    trimmer.id = task_thread_id();
    upkeep_set_delegated(true);
    struct watch watch = {.last_round = clock_nanoseconds()};
    for (;;) {
        // Pairs with the release in trimmer_thread_wake.
        uint32_t wakes = __atomic_load_n(&trimmer.wakes, __ATOMIC_ACQUIRE);
        uint64_t period = setting(OPTION_TRIMMER) * MILLISECOND;
        if (PEEK(trimmer.is_dismissed)) {
            break;
        }
        uint64_t to_expiry = expiry_run();
        uint64_t now = clock_nanoseconds();
        if (now - watch.last_round >= period) {
            make_round(&watch, now);
            now = clock_nanoseconds();
            watch.last_round = now;
        }
        uint64_t to_round = watch.last_round + period - now;
        sleep_for(min_size(to_round, max_size(to_expiry, period / MOST_WAKES_IN_A_ROUND)), wakes);
    }
    upkeep_set_delegated(false);
    uncounted_threads_prepare_to_end(1);
    return unused;
}

int trimmer_thread_start(const struct trimmer_hooks *hooks) {
    trimmer.hooks = hooks;
    POKE(trimmer.is_dismissed, false);
    int error = uncounted_thread_create(&trimmer.thread, run, UNCOUNTED_FULL_STACK);
    if (error != 0) {
        trimmer_thread_forget();
        char buffer[160];
        struct text message = text_in(buffer, sizeof buffer);
        text_add(&message, "trimmer: cannot start a thread (");
        text_add(&message, strerrordesc_np(error) ?: "unknown error");
        text_add(&message, "), so this process has none");
        print_message(buffer);
    }
    return error;
}

void trimmer_thread_wake(void) {
    __atomic_add_fetch(&trimmer.wakes, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, &trimmer.wakes, FUTEX_WAKE_PRIVATE, 1, NULL);
}

void trimmer_thread_dismiss(void) {
    POKE(trimmer.is_dismissed, true);
    trimmer_thread_wake();
}

bool trimmer_thread_is_dismissed(void) {
    return PEEK(trimmer.is_dismissed);
}

void trimmer_thread_join(void) {
    trimmer_thread_dismiss();
    pthread_join(trimmer.thread, NULL);
    uncounted_thread_wait_until_gone(trimmer.id);
    trimmer_thread_forget();
}

bool trimmer_thread_is_caller(void) {
    return pthread_equal(pthread_self(), PEEK(trimmer.thread));
}

void trimmer_thread_forget(void) {
    POKE(trimmer.thread, 0);
}
