#include "reclaim/lookout.h"

#include "heap/reserve.h"
#include "heap/settings.h"
#include "heap/upkeep.h"
#include "inspect/own_descriptors.h"
#include "inspect/uncounted.h"
#include "os/clock.h"
#include "os/task.h"
#include "reclaim/alarm.h"

#include <semaphore.h>
#include <sys/prctl.h>

enum { STALL_DIVISOR = 10 }; // memory is short if tasks have waited for it this share of the time

static struct {
    pthread_t thread;
    size_t id;
    sem_t ready;
    struct alarm alarm;
    bool is_dismissed;
    bool sees_shortage;
} lookout;

struct stalls {
    uint64_t since;
    uint64_t microseconds;
    bool are_many;
};

// Over a second at least, or one compaction would count.
static bool are_many(struct stalls *stalls, uint64_t microseconds) {
    uint64_t now = clock_nanoseconds();
    if (now - stalls->since >= SECOND) {
        uint64_t more = excess_over(microseconds, stalls->microseconds);
        bool many =
            stalls->microseconds != 0 && more > (now - stalls->since) / 1000 / STALL_DIVISOR;
        *stalls = (struct stalls){now, microseconds, many};
    }
    return stalls->are_many;
}

static void *run(void *unused) {
    syscall(SYS_prctl, PR_SET_NAME, "moat-lookout");
    lookout.id = task_thread_id();
    bool may_open = own_descriptors_take();
    sem_post(&lookout.ready);
    struct stalls stalls = {0};
    for (uint32_t count = alarm_count(&lookout.alarm); !PEEK(lookout.is_dismissed);
         count = alarm_count(&lookout.alarm)) {
        struct shortage shortage = may_open ? shortage_survey() : (struct shortage){0};
        shortage.is_short |= are_many(&stalls, shortage.stalled_microseconds);
        upkeep_note_shortage(shortage);
        POKE(lookout.sees_shortage, shortage.is_short);
        // The option is 0 for a moment before the dismissal.
        alarm_sleep(&lookout.alarm, count, (setting(OPTION_TRIMMER) ?: 1000) * MILLISECOND);
    }
    reserve_end_shortage(); // nobody is left to see it end
    return unused;
}

int lookout_start(void) {
    lookout.is_dismissed = false;
    lookout.sees_shortage = false;
    sem_init(&lookout.ready, 0, 0);
    int error = uncounted_thread_create(&lookout.thread, run, UNCOUNTED_SMALL_STACK);
    while (error == 0 && sem_wait(&lookout.ready) != 0) {
    }
    return error;
}

void lookout_wake(void) {
    alarm_ring(&lookout.alarm);
}

void lookout_end(void) {
    uncounted_threads_prepare_to_end(1);
    POKE(lookout.is_dismissed, true);
    lookout_wake();
    pthread_join(lookout.thread, NULL);
    uncounted_thread_wait_until_gone(lookout.id);
}

bool lookout_sees_shortage(void) {
    return PEEK(lookout.sees_shortage);
}
