// Reports from where little is allowed.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "capture.h"

DOUBLE_FREE(first_bug)

static void *stale;

__attribute__((noinline)) static void free_stale(void) {
    free(opaque_pointer(stale));
    opaque_pointer(NULL);
}

static void prepare(void) {
    capture_reports();
    stale = freed(malloc(10));
}

MOAT_SCENARIO(a_report_takes_nothing_from_the_heap) {
    prepare();
    struct mallinfo2 before = mallinfo2();
    free_stale();
    struct mallinfo2 after = mallinfo2();
    REQUIRE(memcmp(&before, &after, sizeof before) == 0);
    REQUIRE_HAS(new_reports(), "at free_stale");
}

static void handle(int signal_number) {
    (void)signal_number;
    free_stale();
}

MOAT_SCENARIO(six_kibibytes_of_signal_stack_are_enough) {
    prepare();
    size_t bytes = getauxval(AT_MINSIGSTKSZ) + 6 * KIB; // the kernel's own frame comes first
    char *area = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(area, 64 * KIB, PROT_NONE) == 0);
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = area + 64 * KIB, .ss_size = bytes}, NULL) == 0);
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
    REQUIRE_HAS(new_reports(), "at free_stale");
}

MOAT_SCENARIO(without_memory_the_first_line_still_comes) {
    prepare();
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_AS, &limit) == 0);
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){0, limit.rlim_max}) == 0);
    free_stale();
    REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
    REQUIRE_HAS(new_reports(), "which is already free\n  bug ");
}

static void *violate_while_cancelled(void *went_on) {
    pthread_cancel(pthread_self());
    free_stale();
    *(bool *)went_on = true;
    pthread_testcancel();
    return NULL;
}

MOAT_SCENARIO(a_report_is_no_cancellation_point) {
    prepare();
    bool went_on = false;
    REQUIRE(run_on_thread(violate_while_cancelled, &went_on) == PTHREAD_CANCELED && went_on);
    REQUIRE_HAS(new_reports(), "moat: ");
}

static void *violate_often(void *unused) {
    for (int time = 0; time < 5000; time++) {
        free(opaque_pointer(&stale));
    }
    return unused;
}

static void violate_on_eight_threads(void) {
    pthread_t threads[8];
    for (size_t index = 0; index < COUNT_OF(threads); index++) {
        threads[index] = start_thread(violate_often, NULL);
    }
    for (size_t index = 0; index < COUNT_OF(threads); index++) {
        join_thread(threads[index]);
    }
}

MOAT_SCENARIO(many_threads_lose_no_count) {
    prepare();
    REQUIRE_EQUAL(run_in_child(violate_on_eight_threads), 0);
    const char *reports = new_reports();
    REQUIRE_COUNT(reports, "moat: ", 2);
    REQUIRE_HAS(reports, "[40000 times]");
}

static bool stop;

static void *report_without_end(void *unused) {
    while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
        let_seconds_pass(100);
        free(opaque_pointer(&stale));
    }
    return unused;
}

static void report_in_full(void) {
    capture_reports();
    first_bug();
    REQUIRE_HAS(new_reports(), "at first_bug");
}

MOAT_SCENARIO(a_child_can_report_whatever_other_threads_were_doing) {
    capture_reports();
    pthread_t threads[] = {start_thread(report_without_end, NULL),
                           start_thread(report_without_end, NULL)};
    for (int time = 0; time < 4; time++) {
        REQUIRE_EQUAL(run_in_child(report_in_full), 0);
    }
    __atomic_store_n(&stop, true, __ATOMIC_RELAXED);
    join_thread(threads[0]);
    join_thread(threads[1]);
}

static void call_futex(void) {
    syscall(SYS_futex, NULL, 0, 0, NULL);
}

MOAT_SCENARIO(fork_without_threads_needs_no_futex) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_futex, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT_OF(filter), filter};
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    REQUIRE_EQUAL(run_in_child(call_futex), 128 + SIGSYS);
}

static bool is_setuid;

unsigned long __getauxval(unsigned long type);

unsigned long getauxval(unsigned long type) {
    return type == AT_SECURE ? is_setuid : __getauxval(type);
}

static void free_stale_and_crash(void) {
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    free_stale();
    *(volatile char *)stale; // NOLINT(clang-analyzer-unix.Malloc): that is the point
}

MOAT_SCENARIO(a_setuid_program_gives_away_no_address_and_no_register) {
    const char *formats[] = {"text", "json"};
    set_options("sample=1,dump_memory=on");
    prepare();
    char address[32];
    snprintf(address, sizeof address, "%lx", (unsigned long)stale >> 8);
    for (size_t round = 0; round < 2 * COUNT_OF(formats); round++) {
        is_setuid = round % 2;
        set_formatted("report_format=%s", formats[round / 2]);
        REQUIRE_EQUAL(run_in_child(free_stale_and_crash), 128 + SIGSEGV);
        const char *reports = new_reports();
        REQUIRE_HAS(reports, "which is already free");
        REQUIRE(strstr(reports, "use-after-free") && strstr(reports, "free_stale_and_crash"));
        REQUIRE_EQUAL(strstr(reports, address) == NULL, is_setuid);
        REQUIRE_COUNT(reports, "registers", !is_setuid);
    }
}
