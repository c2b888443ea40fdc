// Programs that confine themselves after start: seccomp filters and user namespaces.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "support/support.h"

enum { FORBIDDEN_CALL_STATUS = 99, MOST_ALLOWED_CALLS = 24 };

static const int documented_calls[] = {SYS_mmap,     SYS_munmap,  SYS_mremap,
                                       SYS_mprotect, SYS_madvise, SYS_futex};

static struct sock_filter filter[2 * MOST_ALLOWED_CALLS + 2] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
};
static unsigned short filter_length = 1;

static void allow(int call) {
    REQUIRE(filter_length + 2u < COUNT_OF(filter));
    filter[filter_length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, (unsigned)call, 0, 1);
    filter[filter_length++] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
}

static void expect_sweeps_to_end(void) {
    if (strstr(getenv("MOAT_OPTIONS") ?: "", "strict") != NULL) {
        expect_report(
            "moat: quarantine=sweep cannot scan, because the program sets a seccomp filter");
    }
}

static void name_forbidden_call(int signal, siginfo_t *details, void *context) {
    (void)signal;
    (void)context;
    fprintf(stderr, "system call %d is not on the list\n", details->si_syscall);
    _exit(FORBIDDEN_CALL_STATUS);
}

// Confines every thread to the documented calls, and to any that were allowed before.
static void confine(void) {
    for (size_t index = 0; index < COUNT_OF(documented_calls); index++) {
        allow(documented_calls[index]);
    }
    allow(SYS_write); // for the test's own messages
    allow(SYS_exit_group);
    filter[filter_length++] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_TRAP);

    expect_sweeps_to_end();
    struct sigaction action = {.sa_sigaction = name_forbidden_call, .sa_flags = SA_SIGINFO};
    struct sock_fprog program = {filter_length, filter};
    REQUIRE(sigaction(SIGSYS, &action, NULL) == 0);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) ==
            0);
}

static void confine_and_read_the_clock(void) {
    confine();
    clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
}

// With some clock sources the vDSO has to ask the kernel.
static void allow_the_clock_if_the_vdso_needs_it(void) {
    if (run_in_child(confine_and_read_the_clock) == FORBIDDEN_CALL_STATUS) {
        allow(SYS_clock_gettime);
    }
}

static void take_every_path(void) {
    churn(1, 5000);
    free_batch(allocate_batch(32 * MIB, 500));
    free(realloc(realloc(patterned_block(MIB), 64 * MIB), 512 * MIB));
    free(memalign(4 * MIB, 100));
    REQUIRE(malloc(opaque_size((size_t)1 << 60)) == NULL);
    REQUIRE_AT_MOST(mallinfo2().uordblks, GIB);
    malloc_trim(0);
}

static void confine_and_break_the_rule(void) {
    confine();
    getppid();
}

SCENARIO(the_filter_catches_a_call_that_is_not_listed) {
    REQUIRE_EQUAL(run_in_child(confine_and_break_the_rule), FORBIDDEN_CALL_STATUS);
}

// The filter comes before the program's first malloc, and stays through exit.
MOAT_SCENARIO(only_documented_system_calls_are_made) {
    allow_the_clock_if_the_vdso_needs_it();
    confine();
    take_every_path();
}

static pthread_barrier_t checkpoint;

static void *allocate_once_confined(void *unused) {
    pthread_barrier_wait(&checkpoint);
    pthread_barrier_wait(&checkpoint);
    take_every_path();
    return unused;
}

MOAT_SCENARIO(threads_that_start_contend_and_end_make_only_documented_system_calls) {
    pthread_t threads[3];
    allow_the_clock_if_the_vdso_needs_it();
    REQUIRE(pthread_barrier_init(&checkpoint, NULL, COUNT_OF(threads) + 1) == 0);
    for (size_t index = 0; index < COUNT_OF(threads); index++) {
        threads[index] = start_thread(allocate_once_confined, NULL);
    }
    pthread_barrier_wait(&checkpoint);
    allow(SYS_rt_sigprocmask); // glibc's own, to end a thread
    allow(SYS_exit);
    confine();
    pthread_barrier_wait(&checkpoint);
    for (size_t index = 0; index < COUNT_OF(threads); index++) {
        join_thread(threads[index]);
    }
}

MOAT_SCENARIO(the_trimmer_goes_on_with_only_documented_system_calls) {
    allow_the_clock_if_the_vdso_needs_it();
    REQUIRE_EQUAL(moat_set(NULL, "trimmer=10"), 0);
    usleep(30 * 1000);
    allow(SYS_clock_nanosleep);
    confine();
    take_every_path();
    usleep(100 * 1000);
}

MOAT_SCENARIO(a_fork_child_makes_only_documented_system_calls) {
    allow_the_clock_if_the_vdso_needs_it();
    const int calls_of_fork_and_wait[] = {SYS_clone, SYS_set_robust_list, SYS_rt_sigprocmask,
                                          SYS_prlimit64, SYS_wait4};
    for (size_t index = 0; index < COUNT_OF(calls_of_fork_and_wait); index++) {
        allow(calls_of_fork_and_wait[index]);
    }
    confine();
    churn(1, 100);
    REQUIRE_EQUAL(run_in_child(take_every_path), 0);
}

SCENARIO(the_allocator_starts_no_thread) {
    REQUIRE_EQUAL(thread_count(), 1);
    take_every_path();
    REQUIRE_EQUAL(thread_count(), 1);
}

// The kernel answers EINVAL if the process has a second thread.
SCENARIO(a_user_namespace_can_be_entered) {
    take_every_path();
    int error = unshare(CLONE_NEWUSER) == 0 ? 0 : errno;
    if (error == EPERM || error == ENOSPC) {
        skip_because("this system does not let this user create a user namespace");
    }
    REQUIRE_EQUAL(error, 0);
    take_every_path();
}

ENTRY_POINT(do_all_that_asks_about_residency) {
    char *shared = mmap(NULL, 256 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(shared != MAP_FAILED && moat_set(NULL, "preset=strict") == 0);
    *(void **)shared = malloc(40);
    REQUIRE_EQUAL(moat_leaks_walk(NULL, NULL, NULL, NULL), 0);
    moat_heap *heap = moat_heap_create("private", NULL);
    REQUIRE(moat_heap_alloc(heap, 100, 0) != NULL && moat_heap_destroy(heap) == 0);
    char *block = malloc(64 * MIB);
    expect_report("moat: invalid-free");
    free(opaque_pointer(block + 128 * MIB));
    REQUIRE_AT_MOST(resident_bytes(), 128 * MIB);
}

// As SystemCallFilter=@system-service does.
MOAT_SCENARIO(a_service_may_inherit_a_filter_that_kills_on_mincore) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mincore, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT_OF(rules), rules};
    REQUIRE(setenv("INVOCATION_ID", "1", 1) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    expect_sweeps_to_end();
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    restart_at("do_all_that_asks_about_residency");
}
