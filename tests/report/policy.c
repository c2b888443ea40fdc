// What a report says, and what follows it.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/probes.h"

static void free_twice(void) {
    free(freed(malloc(10)));
}

MOAT_SCENARIO(abort_ends_the_program_at_a_bad_free) {
    set_options("on_error=abort");
    expect_report("moat: double-free aborted: free()");
    REQUIRE_EQUAL(run_in_child(free_twice), 128 + SIGABRT);
}

static void allocate_and_exit(int signal_number) {
    (void)signal_number;
    churn(1, 1000);
    _exit(42);
}

static void verify_a_damaged_heap(void) {
    signal(SIGABRT, allocate_and_exit);
    filled_block(10, 0)[10] = 0;
    moat_verify();
}

MOAT_SCENARIO(the_programs_abort_handler_can_allocate) {
    set_options("on_error=abort");
    expect_report("moat: corruption aborted: moat_verify()");
    REQUIRE_EQUAL(run_in_child(verify_a_damaged_heap), 42);
}

MOAT_SCENARIO(a_report_that_cannot_be_written_keeps_errno) {
    REQUIRE(close(STDERR_FILENO) == 0);
    errno = EDOM;
    free_twice();
    REQUIRE(errno == EDOM);
}

extern const char __executable_start[];

__attribute__((noinline)) static void free_the_middle(char *block) {
    free(opaque_pointer(block + 16));
    opaque_pointer(block);
}

MOAT_SCENARIO(a_report_names_the_block_and_the_callers_place) {
    int saved = dup(STDERR_FILENO);
    int capture = memfd_create("report", 0);
    char *block = malloc(64);
    REQUIRE(saved >= 0 && capture >= 0);
    REQUIRE(dup2(capture, STDERR_FILENO) >= 0);
    free_the_middle(block);
    REQUIRE(dup2(saved, STDERR_FILENO) >= 0);

    char found[1000] = "";
    char expected[1000];
    REQUIRE(pread(capture, found, sizeof found - 1, 0) > 0);
    int length =
        snprintf(expected, sizeof expected,
                 "moat: invalid-free blocked: free() was given %p, at offset 16 in a block "
                 "of 64 bytes\n  at %s+0x",
                 (void *)(block + 16), program_invocation_name);
    REQUIRE(strncmp(found, expected, (size_t)length) == 0);
    size_t function = (uintptr_t)free_the_middle - (uintptr_t)__executable_start;
    REQUIRE_BETWEEN(strtoul(found + length, NULL, 16), function, function + 100);
}
