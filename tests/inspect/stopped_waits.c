// A call that sleeps neither fails nor returns early because of a stop, and still heeds signals.
#include "stopped_calls.h"
#include "stops.h"

#include "support/support.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BRIEF = 20, ENDLESS = 1000 * 1000, MILLISECOND = 1000 * 1000, LONGEST_TICK = 10 };

static _Atomic pid_t thread_id;
static _Atomic size_t signals_handled;

// Names each, for the sake of a failure.
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here
#define FOR_EACH_SLEEPER(item)                  \
    for (const struct sleeper *item = sleepers; \
         item < sleepers + sleeper_count && fprintf(stderr, "%s\n", item->name); item++)
// NOLINTEND(bugprone-macro-parentheses)

static void count_signal(int signal) {
    signals_handled += signal == SIGUSR1;
}

static void handle_signal(int flags) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal, .sa_flags = flags}, NULL);
}

static size_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (size_t)time.tv_sec * 1000 * MILLISECOND + (size_t)time.tv_nsec;
}

static void *run_sleeper(void *sleeper) {
    thread_id = gettid();
    return (void *)((const struct sleeper *)sleeper)->call();
}

static pthread_t put_to_sleep(const struct sleeper *sleeper) {
    thread_id = 0;
    pthread_t thread = start_thread(run_sleeper, (void *)sleeper);
    await_sleep(&thread_id);
    return thread;
}

static void require_sleep_through_stops(void) {
    for (int round = 0; round < 3; round++) {
        stop_and_resume();
        await_sleep(&thread_id);
    }
}

// A call that began its time anew at each stop would never end.
static void require_whole_times(void) {
    prepare_sleepers(BRIEF);
    start_storm();
    FOR_EACH_SLEEPER(sleeper) {
        if (sleeper->at_timeout != UNTIMED) {
            size_t start = now();
            errno = EDOM;
            REQUIRE_EQUAL(sleeper->call(), sleeper->at_timeout);
            REQUIRE(sleeper->at_timeout < 0 || errno == EDOM);
            size_t least =
                sleeper->at_timeout < 0 ? BRIEF - LONGEST_TICK : BRIEF; // some count ticks
            REQUIRE_AT_LEAST(now() - start, least * MILLISECOND);
        }
    }
    end_storm();
}

SCENARIO(each_call_takes_its_whole_time_and_then_ends) {
    require_whole_times();
}

SCENARIO(calls_go_on_with_check_libc_off) {
    REQUIRE_EQUAL(moat_set(NULL, "check_libc=off"), 0);
    require_whole_times();
}

SCENARIO(without_the_wrappers_a_stop_fails_each_call) {
    prepare_sleepers(ENDLESS);
    bypass_wrappers();
    FOR_EACH_SLEEPER(sleeper) {
        if (!sleeper->is_repeated_by_kernel) {
            pthread_t thread = put_to_sleep(sleeper);
            stop_and_resume();
            REQUIRE_EQUAL((long)join_thread(thread), -EINTR);
        }
    }
}

static void require_interruptions(bool is_during_stop) {
    prepare_sleepers(ENDLESS);
    handle_signal(0);
    FOR_EACH_SLEEPER(sleeper) {
        pthread_t thread = put_to_sleep(sleeper);
        require_sleep_through_stops();
        if (is_during_stop) {
            stop();
        }
        REQUIRE_EQUAL(tgkill(getpid(), thread_id, SIGUSR1), 0);
        if (is_during_stop) {
            resume();
        }
        REQUIRE_EQUAL((long)join_thread(thread), -EINTR);
    }
    REQUIRE_EQUAL(signals_handled, sleeper_count);
}

SCENARIO(a_signal_during_a_stop_interrupts_each_call) {
    require_interruptions(true);
}

SCENARIO(a_signal_after_a_stop_interrupts_each_call) {
    require_interruptions(false);
}

SCENARIO(each_call_can_be_cancelled_after_a_stop) {
    prepare_sleepers(ENDLESS);
    FOR_EACH_SLEEPER(sleeper) {
        if (!sleeper->ignores_cancellation) {
            pthread_t thread = put_to_sleep(sleeper);
            require_sleep_through_stops();
            REQUIRE_EQUAL(pthread_cancel(thread), 0);
            REQUIRE(join_thread(thread) == PTHREAD_CANCELED);
        }
    }
}

static const struct sleeper *sleeper_named(const char *name) {
    const struct sleeper *sleeper = sleepers;
    while (strcmp(sleeper->name, name) != 0) {
        REQUIRE(++sleeper < sleepers + sleeper_count);
    }
    return sleeper;
}

static void signal_during_stop(pid_t thread, int signal) {
    stop();
    REQUIRE_EQUAL(tgkill(getpid(), thread, signal), 0);
    resume();
}

SCENARIO(a_signal_that_would_not_interrupt_does_not_during_a_stop) {
    prepare_sleepers(ENDLESS);
    handle_signal(SA_RESTART);
    put_to_sleep(sleeper_named("pipe"));
    signal_during_stop(thread_id, SIGUSR1);
    require_sleep_through_stops();
    REQUIRE_EQUAL(signals_handled, 1);
    put_to_sleep(sleeper_named("poll"));
    signal_during_stop(thread_id, SIGWINCH);
    require_sleep_through_stops();
}

static _Atomic size_t wakings;

static void *count_wakings(void *id) {
    *(_Atomic pid_t *)id = gettid();
    while (pause() == -1) {
        wakings++;
    }
    return NULL;
}

SCENARIO(a_signal_for_the_process_during_a_stop_wakes_one_thread) {
    static _Atomic pid_t ids[8];
    handle_signal(0);
    for (size_t index = 0; index < COUNT_OF(ids); index++) {
        start_thread(count_wakings, &ids[index]);
    }
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
    for (size_t round = 0; round <= 10; round++) {
        while (signals_handled < round) {
            usleep(200);
        }
        for (size_t index = 0; index < COUNT_OF(ids); index++) {
            await_sleep(&ids[index]);
        }
        REQUIRE_EQUAL(wakings, round);
        stop();
        REQUIRE_EQUAL(kill(getpid(), SIGUSR1), 0);
        resume();
    }
}

static struct timespec request = {1000, 0};

static long sleep_in_place(void) {
    return nanosleep(&request, &request);
}

SCENARIO(only_a_signal_writes_the_remainder_of_a_sleep) {
    handle_signal(0);
    pthread_t thread = put_to_sleep(&(struct sleeper){.call = sleep_in_place});
    require_sleep_through_stops();
    REQUIRE(request.tv_sec == 1000 && request.tv_nsec == 0);
    signal_during_stop(thread_id, SIGUSR1);
    REQUIRE_EQUAL((long)join_thread(thread), -1);
    REQUIRE_BETWEEN(request.tv_sec, 600, 1000);
    REQUIRE(request.tv_nsec != 0 || request.tv_sec != 1000);
}

static long sleep_briefly(void) {
    size_t start = now();
    REQUIRE_EQUAL(usleep(300 * 1000), 0);
    REQUIRE_AT_LEAST(now() - start, (size_t)300 * MILLISECOND);
    return 0;
}

// Before it, calls read only the coarse clock.
SCENARIO(the_first_stop_ends_no_sleep_early) {
    pthread_t thread = start_thread(run_sleeper, &(struct sleeper){.call = sleep_briefly});
    usleep(50 * 1000);
    stop_and_resume();
    join_thread(thread);
}

enum { VOLLEYS = 3000 };
static sem_t answer;

// With this mask, each stop that comes during the handler arrives just as the handler returns.
static void linger(int signal) {
    count_signal(signal);
    for (size_t start = now(); now() - start < MILLISECOND / 20;) {
    }
}

static void *suspend_repeatedly(void *unused) {
    sigset_t none;
    sigemptyset(&none);
    for (size_t volley = 1; volley <= VOLLEYS; volley++) {
        REQUIRE(sigsuspend(&none) == -1 && signals_handled == volley);
        sem_post(&answer);
    }
    return unused;
}

SCENARIO(sigsuspend_loses_no_signal) {
    struct sigaction action = {.sa_handler = linger};
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    sem_init(&answer, 0, 0);
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL);
    start_storm();
    pthread_t thread = start_thread(suspend_repeatedly, NULL);
    for (int volley = 0; volley < VOLLEYS; volley++) {
        REQUIRE_EQUAL(pthread_kill(thread, SIGUSR1), 0);
        REQUIRE_EQUAL(sem_wait(&answer), 0);
    }
    join_thread(thread);
    end_storm();
}
