#include "reclaim/trimmer_thread.h"

#include "heap/misuse.h"
#include "heap/reserve.h"
#include "heap/settings.h"
#include "heap/size_class.h"
#include "heap/upkeep.h"
#include "inspect/sweep.h"
#include "inspect/uncounted.h"
#include "os/clock.h"
#include "os/task.h"
#include "os/text.h"
#include "reclaim/alarm.h"
#include "reclaim/expiry.h"
#include "reclaim/lookout.h"

#include <semaphore.h>
#include <string.h>
#include <sys/prctl.h>

enum {
    // While memory stays short, all is shed in rounds 1, 2, 4 and so on, and then once in this
    // many.
    LONGEST_RESPITE = 64,
    SWEEP_DIVISOR = 32,         // a sweep reads the whole heap, so this share of it must wait
    MOST_WAKES_IN_A_ROUND = 16, // deadlines that lie closer together are met together
};

static struct {
    const struct trimmer_hooks *hooks;
    pthread_t thread;
    size_t id;
    sem_t ready;
    struct alarm alarm;
    bool is_dismissed;
} trimmer;

struct rounds {
    uint64_t last;
    size_t short_count; // in a row
    size_t waiting_bytes;
};

// Freed memory that waits for a sweep would wait for good in a program that frees no more.
static void sweep_if_idle(struct rounds *rounds) {
    size_t bytes = PEEK(waiting.bytes);
    size_t worth_it = max_size(MIB, reserve_units_in_use() * UNIT / SWEEP_DIVISOR);
    if (PEEK(waiting.is_being_swept)) {
        sweep_step();
    } else if (bytes == rounds->waiting_bytes && bytes >= worth_it) {
        sweep_now();
    }
    rounds->waiting_bytes = bytes;
}

static void make_round(struct rounds *rounds) {
    rounds->short_count = lookout_sees_shortage() ? rounds->short_count + 1 : 0;
    bool sheds = rounds->short_count != 0 && (is_power_of_two(rounds->short_count) ||
                                              rounds->short_count % LONGEST_RESPITE == 0);
    if (sheds) {
        expiry_shed();
    }
    if (setting(OPTION_TRIM) == TRIM_OFF) {
        return;
    }
    if (sheds) {
        trimmer.hooks->trim(0);
    }
    sweep_if_idle(rounds);
    upkeep_in_full(trimmer.hooks->own_cache());
    report_any_damage(CALL("malloc_trim"));
}

static void *run(void *unused) {
    syscall(SYS_prctl, PR_SET_NAME, "moat-trimmer");
    trimmer.id = task_thread_id();
    upkeep_set_delegated(true);
    sem_post(&trimmer.ready);
    struct rounds rounds = {.last = clock_nanoseconds()};
    for (;;) {
        uint32_t count = alarm_count(&trimmer.alarm);
        uint64_t period = setting(OPTION_TRIMMER) * MILLISECOND;
        if (PEEK(trimmer.is_dismissed)) {
            break;
        }
        uint64_t to_expiry = expiry_run();
        uint64_t now = clock_nanoseconds();
        if (now - rounds.last >= period) {
            make_round(&rounds);
            now = clock_nanoseconds();
            rounds.last = now;
        }
        uint64_t to_round = rounds.last + period - now;
        alarm_sleep(&trimmer.alarm, count,
                    min_size(to_round, max_size(to_expiry, period / MOST_WAKES_IN_A_ROUND)));
    }
    upkeep_set_delegated(false);
    // If the program's own threads have ended meanwhile, glibc calls exit on the last of ours. That
    // must be this one, which has the program's descriptors.
    uncounted_threads_prepare_to_end(1);
    lookout_end();
    return unused;
}

static int start(void) {
    int error = lookout_start();
    if (error != 0) {
        return error;
    }
    sem_init(&trimmer.ready, 0, 0);
    error = uncounted_thread_create(&trimmer.thread, run, UNCOUNTED_FULL_STACK);
    if (error != 0) {
        lookout_end();
    }
    while (error == 0 && sem_wait(&trimmer.ready) != 0) {
    }
    return error;
}

int trimmer_thread_start(const struct trimmer_hooks *hooks) {
    trimmer.hooks = hooks;
    POKE(trimmer.is_dismissed, false);
    int error = start();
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
    alarm_ring(&trimmer.alarm);
    lookout_wake();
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
