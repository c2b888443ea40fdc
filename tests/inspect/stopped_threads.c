// Every kind of thread stops, or makes the stop fail without harm.
#include "stops.h"

#include "support/support.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ROUNDS = 200, STOP_SIGNAL = 33 };

static _Atomic bool is_over;
static _Atomic pid_t thread_id;
static _Atomic size_t progress;

static void *count_up(void *unused) {
    errno = EDOM;
    while (!is_over) {
        progress++;
    }
    REQUIRE_EQUAL(errno, EDOM);
    return unused;
}

static void *sleep_for_good(void *unused) {
    thread_id = gettid();
    pause();
    REQUIRE(!"woken");
    return unused;
}

static void *do_nothing(void *unused) {
    return unused;
}

static void await_progress(void) {
    for (size_t before = progress; progress == before;) {
        usleep(100);
    }
}

static void require_standstill(void) {
    stop();
    size_t before = progress;
    usleep(300);
    REQUIRE_EQUAL(progress, before);
    resume();
}

static void set_raw_mask(uint64_t mask) {
    REQUIRE_EQUAL(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask), 0);
}

SCENARIO(a_lone_thread_has_nobody_to_stop) {
    REQUIRE_EQUAL(stop_and_resume(), 0);
    run_on_thread(do_nothing, NULL);
    REQUIRE_EQUAL(stop_and_resume(), 0);
}

SCENARIO(busy_threads_stand_still_and_go_on) {
    pthread_t threads[] = {start_thread(count_up, NULL), start_thread(count_up, NULL)};
    for (int round = 0; round < 20; round++) {
        await_progress();
        require_standstill();
    }
    REQUIRE_EQUAL(stop_and_resume(), 2);
    is_over = true;
    join_thread(threads[0]);
    join_thread(threads[1]);
}

static const uint64_t HALF_OF_GENERAL = 0x1122334455667788, HALF_OF_VECTOR = 0x0102030405060708;
static _Atomic uintptr_t holder_frame;

// The doubled values are never in memory.
static void *hold_in_registers(void *signal_stack) {
    REQUIRE(signal_stack == NULL || sigaltstack(signal_stack, NULL) == 0);
    holder_frame = (uintptr_t)__builtin_frame_address(0);
    uint64_t general = HALF_OF_GENERAL;
#if defined(__x86_64__)
    __asm__ volatile("add %0, %0; movq %1, %%xmm9; paddq %%xmm9, %%xmm9; 1: incq (%2); jmp 1b"
                     : "+&r"(general)
                     : "r"(HALF_OF_VECTOR), "r"(&progress)
                     : "xmm9", "memory");
#else
    __asm__ volatile("add %0, %0, %0; fmov d9, %1; add d9, d9, d9;"
                     "1: add x9, x9, 1; str x9, [%2]; b 1b"
                     : "+&r"(general)
                     : "r"(HALF_OF_VECTOR), "r"(&progress)
                     : "d9", "x9", "memory");
#endif
    return NULL;
}

static bool holds(struct stretch stretch, uint64_t value) {
    bool is_found = false;
    for (uintptr_t place = stretch.start; place + sizeof value <= stretch.end;
         place += sizeof value) {
        is_found |= *(const uint64_t *)place == value;
    }
    return is_found;
}

static void require_registers(stack_t *signal_stack) {
    pthread_t holder = start_thread(hold_in_registers, signal_stack);
    while (progress == 0) {
        usleep(100);
    }
    struct world world = stop();
    REQUIRE_EQUAL(world.count, 1);
    struct halted_thread thread = world.threads[0];
    REQUIRE_EQUAL(thread.descriptor, holder);
    REQUIRE_BETWEEN(thread.stack_pointer, holder_frame - 512, holder_frame);
    REQUIRE_AT_MOST(thread.registers.end - thread.registers.start, 32 * KIB);
    REQUIRE(holds(thread.registers, 2 * HALF_OF_GENERAL));
    REQUIRE(holds(thread.registers, 2 * HALF_OF_VECTOR));
    resume();
}

SCENARIO(general_and_vector_registers_are_given) {
    require_registers(NULL);
}

SCENARIO(registers_are_given_from_a_signal_stack) {
    static char stack[64 * KIB];
    require_registers(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack});
}

static void *wait_for_any_signal(void *unused) {
    sigset_t all;
    memset(&all, 0xff, sizeof all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    thread_id = gettid();
    int signal = 0;
    REQUIRE_EQUAL(sigwait(&all, &signal), 0);
    REQUIRE_EQUAL(signal, SIGUSR1);
    return unused;
}

SCENARIO(a_thread_that_blocks_and_awaits_every_signal_stops) {
    pthread_t thread = start_thread(wait_for_any_signal, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        await_sleep(&thread_id);
        REQUIRE_EQUAL(stop_and_resume(), 1);
    }
    pthread_kill(thread, SIGUSR1);
    join_thread(thread);
}

static sem_t go_on;

static void *block_for_a_while(void *then_exec) {
    set_raw_mask(UINT64_MAX);
    thread_id = gettid();
    REQUIRE_EQUAL(sem_wait(&go_on), 0);
    if (then_exec != NULL) {
        restart_at("unblock_everything");
    }
    uint64_t stop_signal = (uint64_t)1 << (STOP_SIGNAL - 1);
    while (syscall(SYS_rt_sigtimedwait, &stop_signal, NULL, &(struct timespec){0}, 8) > 0) {
        progress++;
    }
    return NULL;
}

static pthread_t time_out_on(void *(*work)(void *), void *argument) {
    sem_init(&go_on, 0, 0);
    pthread_t thread = start_thread(work, argument);
    await_state(&thread_id, 'S');
    REQUIRE_EQUAL(try_stop(&(struct world){0}), ETIMEDOUT);
    return thread;
}

// So many full time-outs would outlast the test's own limit.
SCENARIO(a_thread_that_blocks_by_system_call_fails_each_stop_and_gets_one_signal) {
    pthread_t thread = time_out_on(block_for_a_while, NULL);
    for (int round = 0; round < 1000; round++) {
        REQUIRE_EQUAL(try_stop(&(struct world){0}), ETIMEDOUT);
    }
    sem_post(&go_on);
    join_thread(thread);
    REQUIRE_EQUAL(progress, 1);
    REQUIRE_EQUAL(stop_and_resume(), 0);
}

static void *block_and_then_count(void *unused) {
    set_raw_mask(UINT64_MAX);
    thread_id = gettid();
    REQUIRE_EQUAL(sem_wait(&go_on), 0);
    set_raw_mask(0);
    return count_up(unused);
}

SCENARIO(a_late_signal_does_nothing) {
    time_out_on(block_and_then_count, NULL);
    sem_post(&go_on);
    await_progress();
    require_standstill();
}

ENTRY_POINT(unblock_everything) {
    set_raw_mask(0);
}

SCENARIO(a_pending_signal_does_not_outlive_exec) {
    pthread_t thread = time_out_on(block_for_a_while, &go_on);
    sem_post(&go_on);
    join_thread(thread);
    REQUIRE(!"replaced");
}

static void *count_briefly(void *unused) {
    for (int step = 0; step < 1000; step++) {
        progress++;
    }
    return unused;
}

// With an affinity, a new thread waits for its maker with every signal blocked.
static void *make_threads(void *with_affinity) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (with_affinity != NULL) {
        cpu_set_t processors;
        REQUIRE_EQUAL(sched_getaffinity(0, sizeof processors, &processors), 0);
        pthread_attr_setaffinity_np(&attributes, sizeof processors, &processors);
    }
    while (!is_over) {
        pthread_t thread;
        REQUIRE_EQUAL(pthread_create(&thread, &attributes, count_briefly, NULL), 0);
        join_thread(thread);
    }
    pthread_attr_destroy(&attributes);
    return NULL;
}

SCENARIO(threads_come_and_go) {
    pthread_t makers[] = {start_thread(make_threads, NULL), start_thread(make_threads, &go_on)};
    for (int round = 0; round < ROUNDS; round++) {
        await_progress();
        require_standstill();
    }
    is_over = true;
    join_thread(makers[0]);
    join_thread(makers[1]);
}

SCENARIO(two_thousand_threads_with_the_smallest_stacks_stop) {
    enum { THREADS = 2000 };
    for (int made = 0; made < THREADS; made++) {
        start_thread_with_stack(sleep_for_good, NULL, PTHREAD_STACK_MIN);
    }
    for (int round = 0; round < 3; round++) {
        REQUIRE_EQUAL(stop_and_resume(), THREADS);
    }
}

static void *outlive_main_thread(void *unused) {
    thread_id = getpid();
    await_state(&thread_id, 'Z');
    start_thread(count_up, unused);
    for (int round = 0; round < 20; round++) {
        REQUIRE_EQUAL(stop_and_resume(), 1);
    }
    exit(0);
}

SCENARIO(a_main_thread_that_has_ended_is_passed_over) {
    start_thread(outlive_main_thread, NULL);
    pthread_exit(NULL);
}

SCENARIO(a_worker_of_io_uring_is_passed_over) {
    run_on_thread(do_nothing, NULL);
    struct io_uring_params parameters = {.flags = IORING_SETUP_SQPOLL};
    if (syscall(SYS_io_uring_setup, 4, &parameters) < 0) {
        skip_because("io_uring is not available");
    }
    for (int round = 0; round < 20; round++) {
        REQUIRE_EQUAL(stop_and_resume(), 0);
    }
}

SCENARIO(setuid_still_reaches_every_thread) {
    start_thread(count_up, NULL);
    start_storm();
    for (int round = 0; round < ROUNDS; round++) {
        REQUIRE_EQUAL(setuid(getuid()), 0); // which waits for each thread's answer
    }
    end_storm();
}

SCENARIO(a_stopped_thread_can_be_cancelled) {
    for (int round = 0; round < 20; round++) {
        thread_id = 0;
        pthread_t thread = start_thread(sleep_for_good, NULL);
        await_sleep(&thread_id);
        stop_and_resume();
        bool is_while_stopped = round % 2 != 0; // not at first, when pthread_cancel allocates
        if (is_while_stopped) {
            stop();
        }
        REQUIRE_EQUAL(pthread_cancel(thread), 0);
        if (is_while_stopped) {
            resume();
        }
        REQUIRE(join_thread(thread) == PTHREAD_CANCELED);
    }
}

static void stop_in_fork_child(void) {
    REQUIRE_EQUAL(stop_and_resume(), 0);
    start_thread(count_up, NULL);
    REQUIRE_EQUAL(stop_and_resume(), 1);
}

SCENARIO(a_fork_child_stops_its_own_threads) {
    start_thread(sleep_for_good, NULL);
    REQUIRE_EQUAL(stop_and_resume(), 1);
    REQUIRE_EQUAL(run_in_child(stop_in_fork_child), 0);
    REQUIRE_EQUAL(stop_and_resume(), 1);
}

// NOLINTBEGIN(clang-analyzer-*vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
static int in_vfork_child(int (*work)(void)) {
    pid_t child = vfork();
    if (child == 0) {
        _exit(work());
    }
    return wait_for(child);
}
// NOLINTEND(clang-analyzer-*vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)

static int nap(void) {
    return usleep(3000);
}

static int attempt_stop(void) {
    return try_stop(&(struct world){0});
}

SCENARIO(a_vfork_parent_is_waited_for_and_its_child_stops_nobody) {
    start_storm();
    for (int round = 0; round < 10; round++) {
        REQUIRE_EQUAL(in_vfork_child(nap), 0);
    }
    end_storm();
    REQUIRE_EQUAL(in_vfork_child(attempt_stop), EBUSY);
}

SCENARIO(a_process_that_cannot_be_dumped_stops) {
    enum { NOBODY = 65534 };
    REQUIRE(getuid() != 0 || setuid(NOBODY) == 0);
    REQUIRE_EQUAL(prctl(PR_SET_DUMPABLE, 0), 0);
    start_thread(count_up, NULL);
    REQUIRE_EQUAL(stop_and_resume(), 1);
}

SCENARIO(only_a_new_thread_needs_a_descriptor) {
    start_thread(sleep_for_good, NULL);
    int lowest = dup(STDERR_FILENO);
    close(lowest);
    REQUIRE_EQUAL(stop_and_resume(), 1);
    REQUIRE_EQUAL(fcntl(lowest, F_GETFD), -1);
    REQUIRE_EQUAL(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}), 0);
    REQUIRE_EQUAL(stop_and_resume(), 1);
    start_thread(count_up, NULL);
    REQUIRE_EQUAL(attempt_stop(), EMFILE);
}

static void stop_with_foreign_proc(void) {
    start_thread(count_up, NULL);
    REQUIRE_EQUAL(attempt_stop(), ESRCH);
    await_progress();
}

SCENARIO(the_proc_of_another_pid_namespace_fails_the_stop) {
    if (unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0) {
        skip_because("namespaces are not available");
    }
    REQUIRE_EQUAL(run_in_child(stop_with_foreign_proc), 0);
}
