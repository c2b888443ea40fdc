// Stacks that start at a fault, and stacks through code without unwind tables.
#include "frames.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

// Calls its argument, and keeps a frame pointer but no table. It may be copied.
void call_without_table(void (*work)(void));
extern const char end_without_table[];
__asm__(".pushsection .text\n"
        ".globl call_without_table, end_without_table\n"
        ".balign 16\n"
        "nop\n"
        "call_without_table:\n"
#if defined(__x86_64__)
        "push %rbp; mov %rsp, %rbp; sub $32, %rsp; call *%rdi; leave; ret\n"
#else
        "stp x29, x30, [sp, -48]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 48; ret\n"
#endif
        "end_without_table: nop\n"
        ".popsection");

static sigjmp_buf way_back;
static struct stack stack;
static struct stack callers;

static void capture_fault(int signal, siginfo_t *details, void *context) {
    (void)details;
    stack_capture_interrupted(&stack, context);
    siglongjmp(way_back, signal);
}

static void catch_fault_in(void (*work)(void)) {
    static char room[256 * KIB];
    struct sigaction action = {.sa_sigaction = capture_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL) == 0);
    REQUIRE(sigaction(SIGSEGV, &action, NULL) == 0);
    if (sigsetjmp(way_back, true) == 0) {
        work();
        REQUIRE(!"a fault");
    }
}

// `stack` has some frames, then one in the function that captured `callers`, then its callers.
static void require_callers_after(size_t least, size_t most) {
    REQUIRE_BETWEEN(stack.depth, callers.depth + least, callers.depth + most);
    const struct frame *rest = &stack.frames[stack.depth - callers.depth];
    REQUIRE_BETWEEN(rest[0].offset - callers.frames[0].offset, 1, 200);
    REQUIRE(memcmp(rest + 1, callers.frames + 1, (callers.depth - 1) * sizeof *rest) == 0);
}

#define AFTER_CAPTURE(name, statement) \
    APART static void name(void) {     \
        capture_here(&callers);        \
        statement;                     \
        KEEP_FRAME();                  \
    }

static void (*volatile target)(void);
static void (*volatile tableless)(void (*)(void)) = call_without_table;

static void capture(void) {
    capture_here(&stack);
    KEEP_FRAME();
}

AFTER_CAPTURE(store_to_null, *(volatile char *)opaque_pointer(NULL) = 1)
AFTER_CAPTURE(measure_null, opaque_size(strlen(opaque_pointer(NULL))))
AFTER_CAPTURE(call_target, target())
AFTER_CAPTURE(call_tableless, tableless(capture))

SCENARIO(a_fault_in_the_program_and_in_libc) {
    catch_fault_in(store_to_null);
    require_callers_after(0, 0);
    catch_fault_in(measure_null);
    require_callers_after(1, 1);
}

SCENARIO(a_call_through_a_wild_pointer_gives_the_caller) {
    const uintptr_t wild[] = {0, 0x414141414140, (uintptr_t)&stack};
    for (size_t index = 0; index < COUNT_OF(wild); index++) {
        target = (void (*)(void))wild[index];
        catch_fault_in(call_target);
        REQUIRE(frame_is_at(stack.frames[0], wild[index]));
        require_callers_after(1, 1);
    }
}

AFTER_CAPTURE(read_clock_to_nowhere,
              clock_gettime(CLOCK_MONOTONIC_COARSE, opaque_pointer((void *)8)))

SCENARIO(a_fault_in_the_vdso) {
    catch_fault_in(read_clock_to_nowhere);
    REQUIRE(strcmp(stack.frames[0].image->path, "linux-vdso.so.1") == 0);
    require_callers_after(2, 4);
}

#if defined(__x86_64__)
static size_t steps;

static void check_step(int signal, siginfo_t *details, void *context) {
    (void)signal;
    (void)details;
    stack_capture_interrupted(&stack, context);
    require_callers_after(0, STACK_DEPTH);
    steps++;
}

// The processor raises SIGTRAP after each instruction while its trap flag is set.
#define FLIP_TRAP_FLAG() __asm__ volatile("pushfq; xorq $0x100, (%%rsp); popfq" ::: "cc", "memory")

APART static void do_some_work(void) {
    char text[64];
    opaque_pointer(__builtin_alloca(opaque_size(10)));
    snprintf(text, sizeof text, "%s %f", "pi is", strtod("3.14", NULL));
}

// With a frame pointer, so that pushing the flags does not mislead the tables.
AFTER_CAPTURE(step_through_work, opaque_pointer(__builtin_frame_address(0)); FLIP_TRAP_FLAG();
              do_some_work(); FLIP_TRAP_FLAG())
#endif

SCENARIO(every_instruction_of_some_calls_to_libc) {
#if defined(__x86_64__)
    struct sigaction action = {.sa_sigaction = check_step, .sa_flags = SA_SIGINFO};
    REQUIRE(sigaction(SIGTRAP, &action, NULL) == 0);
    do_some_work(); // binds its calls
    step_through_work();
    REQUIRE_AT_LEAST(steps, 1000);
#else
    skip_because("only on x86-64 can a program step through itself");
#endif
}

static void recurse(void) {
    opaque_pointer((char[200]){0});
    target();
    KEEP_FRAME();
}

static void *overflow_the_stack(void *unused) {
    target = recurse;
    catch_fault_in(recurse);
    return unused;
}

SCENARIO(an_overflowed_stack) {
    join_thread(start_thread_with_stack(overflow_the_stack, NULL, 256 * KIB));
    REQUIRE_EQUAL(stack.depth, STACK_DEPTH);
}

SCENARIO(frame_pointers_lead_through_code_without_tables) {
    call_tableless();
    require_callers_after(2, 2);

    size_t bytes = (size_t)(end_without_table - (const char *)call_without_table);
    char *generated = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(generated, (const void *)call_without_table, bytes);
    __builtin___clear_cache(generated, generated + bytes);
    REQUIRE(mprotect(generated, bytes, PROT_READ | PROT_EXEC) == 0);
    tableless = (void (*)(void (*)(void)))generated;
    call_tableless();
    require_callers_after(2, 2);
    REQUIRE(stack.frames[1].image == NULL);
}

// The archive has all of Moat's code in this section.
__attribute__((section("moat_code"))) APART static void be_moat(void) {
    capture();
    KEEP_FRAME();
}

AFTER_CAPTURE(call_moat, be_moat())

SCENARIO(frames_of_the_archive_are_left_out) {
    call_moat();
    require_callers_after(1, 1);
}
