// What a crash's report says, and how the process then ends.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "crashes.h"

MOAT_SCENARIO(a_null_pointer) {
    REQUIRE_CRASH(read_byte, 24, SIGSEGV, "moat: null-pointer aborted", "read of 0x18");
    REQUIRE_CRASH(write_byte, NULL, SIGSEGV, "write to 0x0, through a null pointer");
    REQUIRE_CRASH(call_address, NULL, SIGSEGV, "execution of 0x0");
}

MOAT_SCENARIO(with_the_handler_off_nothing_is_said) {
    set_options("fault_handler=off");
    const struct outcome *outcome = outcome_of(write_byte, NULL);
    REQUIRE(outcome->status == 128 + SIGSEGV && outcome->errors[0] == '\0');
    set_options("fault_handler=on");
    REQUIRE_CRASH(write_byte, NULL, SIGSEGV, "null pointer");
}

MOAT_SCENARIO(each_kind_of_mapping) {
    static char data[16];
    char on_stack[16] = {0};
    REQUIRE_CRASH(write_byte, write_byte, SIGSEGV, "moat: fault aborted", "write to", "in code");
    REQUIRE_CRASH(write_byte, "constant", SIGSEGV, "in read-only data");
    REQUIRE_CRASH(call_address, data, SIGSEGV, "execution of", "in data");
    REQUIRE_CRASH(call_address, on_stack, SIGSEGV, "execution of", "in a stack");
    REQUIRE_CRASH(call_address, filled_block(40, 0) + 8, SIGSEGV,
                  "8 bytes into a block of 40 bytes, in the heap");
    REQUIRE_CRASH(read_byte, mapped_page(PROT_NONE), SIGSEGV, "in an inaccessible mapping");
    REQUIRE_CRASH(read_byte, page_past_end_of_file(), SIGBUS, "SIGBUS", "file, past its end");
    REQUIRE_CRASH(read_byte, 128 * KIB, SIGSEGV, "where nothing is mapped");
}

static void read_without_descriptors(void *address) {
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    read_byte(address);
}

MOAT_SCENARIO(without_proc_the_report_says_less) {
    REQUIRE_CRASH(read_without_descriptors, mapped_page(PROT_NONE), SIGSEGV, "of unknown kind");
    REQUIRE_CRASH(read_without_descriptors, 128 * KIB, SIGSEGV, "where nothing is mapped");
}

MOAT_SCENARIO(bad_instructions) {
    REQUIRE_CRASH(run_illegal_instruction, NULL, SIGILL, "SIGILL: illegal instruction");
#if defined(__x86_64__)
    REQUIRE_CRASH(run_illegal_instruction, NULL, SIGILL, "rip ", ": 0f 0b");
    REQUIRE_CRASH(divide_by_zero, NULL, SIGFPE, "integer division by zero");
#endif
}

static void overflow_by_a_large_frame(void *unused) {
    (void)unused;
    char frame[64 * MIB];
    write_byte(frame);
    opaque_pointer(frame);
}

static void overflow_after_dropping_own_stack(void *unused) {
    static char bytes[64 * 1024];
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = bytes, .ss_size = sizeof bytes}, NULL) == 0);
    REQUIRE(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
    overflow_stack(unused);
}

static void overflow_while_allocating(void *unused) { // NOLINT(misc-no-recursion)
    free(opaque_pointer(malloc(200 * KIB)));
    if (opaque_pointer(&unused) != NULL) {
        overflow_while_allocating(unused);
    }
    opaque_pointer(&unused);
}

MOAT_SCENARIO(a_stack_overflow) {
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_STACK, &limit) == 0);
    REQUIRE(setrlimit(RLIMIT_STACK, &(struct rlimit){MIB, limit.rlim_max}) == 0);
    REQUIRE_CRASH(overflow_stack, NULL, SIGSEGV, "stack overflow");
    REQUIRE_CRASH(overflow_by_a_large_frame, NULL, SIGSEGV, "stack overflow");
    REQUIRE_CRASH(overflow_after_dropping_own_stack, NULL, SIGSEGV, "stack overflow");
    REQUIRE_CRASH(overflow_while_allocating, NULL, SIGSEGV, "stack overflow");
}

static void *write_on_thread(void *address) {
    write_byte(address);
    return NULL;
}

static void write_on_small_stack(void *address) {
    join_thread(start_thread_with_stack(write_on_thread, address, 16 * KIB));
}

static void write_with_small_alternate_stack(void *address) {
    size_t size = (size_t)sysconf(_SC_MINSIGSTKSZ) + 2 * KIB;
    char *guard = mmap(NULL, page_size() + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(guard + page_size(), size, PROT_READ | PROT_WRITE) == 0);
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = guard + page_size(), .ss_size = size}, NULL) == 0);
    write_byte(address);
}

MOAT_SCENARIO(a_report_needs_little_of_the_programs_stacks) {
    REQUIRE_CRASH(write_on_small_stack, write_byte, SIGSEGV, "in code");
    REQUIRE_CRASH(write_with_small_alternate_stack, write_byte, SIGSEGV, "in code");
}

static void call_through(void *table) {
    (*(void (**)(void))table)();
    opaque_pointer(table);
}

static void copy_from(void *source) {
    char copy[8 * 1024];
    memcpy(copy, source, opaque_size(sizeof copy));
    opaque_pointer(copy);
}

static void measure(void *string) {
    opaque_size(strlen(string));
}

MOAT_SCENARIO(a_pointer_from_a_freed_block) {
    char **stale = (char **)freed(filled_block(64, 0));
    char *poison = stale[1];
    REQUIRE_CRASH(call_through, stale + 1, SIGSEGV, "moat: use-after-free", "poisoned pointer");
    REQUIRE_CRASH(read_byte, poison + 0x110, SIGSEGV, "moat: use-after-free", "e5e5e5e5e6f5");
    REQUIRE_CRASH(write_byte, poison - 8, SIGSEGV, "poisoned pointer");
    REQUIRE_CRASH(call_through, poison, SIGSEGV, "poisoned pointer");
    REQUIRE_CRASH(copy_from, poison, SIGSEGV, "poisoned pointer");
    REQUIRE_CRASH(measure, poison, SIGSEGV, "poisoned pointer");
}

static void store_poison(void *address) {
    uint64_t poison = opaque_size(0xE5E5E5E5E5E5E5E5);
    *(volatile uint64_t *)address = poison;
}

MOAT_SCENARIO(poison_that_is_not_the_address_is_not_blamed) {
    const struct outcome *outcome = outcome_of(store_poison, (void *)0x4141414141414140);
    REQUIRE_SAID(outcome, "moat: fault");
    REQUIRE_NOT_SAID(outcome, "poisoned");
}

static void raise_again(int number, siginfo_t *details, void *context) {
    (void)details, (void)context;
    fputs("the program's handler\n", stderr);
    raise(number);
}

static void fault_under_a_handler(void *flags) {
    set_handler(SIGSEGV, raise_again, (int)SA_RESETHAND | *(int *)flags);
    write_byte((void *)8);
}

MOAT_SCENARIO(a_fault_that_the_programs_handler_raises_again) {
    const int flags[] = {0, SA_NODEFER, SA_ONSTACK, SA_ONSTACK | SA_NODEFER};
    for (size_t index = 0; index < COUNT_OF(flags); index++) {
        REQUIRE_CRASH(fault_under_a_handler, &flags[index], SIGSEGV,
                      "the program's handler\nmoat: null-pointer", "write to 0x8");
    }
}

// The signal that finally ends the child, as a debugger or a core dump sees it.
static siginfo_t last_signal_of(void (*work)(void *), void *argument) {
    pid_t child = fork();
    if (child == 0) {
        REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0) {
            _exit(0);
        }
        work(argument);
        abort();
    }
    siginfo_t details = {0};
    int status = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        REQUIRE(ptrace(PTRACE_GETSIGINFO, child, NULL, &details) == 0);
        REQUIRE(ptrace(PTRACE_CONT, child, NULL, (void *)(long)WSTOPSIG(status)) == 0);
    }
    if (WIFEXITED(status)) {
        skip_because("this system does not let a process be traced");
    }
    REQUIRE_EQUAL(WTERMSIG(status), details.si_signo);
    return details;
}

SCENARIO(the_process_dies_with_the_kernels_own_details) {
    if (on_moat()) {
        set_options("report=none");
    }
    char *page = mapped_page(PROT_READ);
    siginfo_t details = last_signal_of(write_byte, page + 3);
    REQUIRE(details.si_signo == SIGSEGV && details.si_code == SEGV_ACCERR);
    REQUIRE(details.si_addr == page + 3);
}
