// Faults on pages that Moat itself has protected.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "crashes.h"
#include "support/violations.h"

// It ends at its guard.
static unsigned char *sampled_block(void) {
    set_options("sample=1,sample_edge=end");
    return filled_block(64, 7);
}

static void fail_if_called(int number, siginfo_t *details, void *context) {
    (void)number, (void)details, (void)context;
    fail_at(__FILE__, __LINE__, "the program's handler was called");
}

MOAT_SCENARIO(a_write_past_a_sampled_block_is_absorbed) {
    unsigned char *block = sampled_block();
    set_handler(SIGSEGV, fail_if_called, 0);
    watch_violations();
    write_byte(block + 66);
    moat_violation violation = REQUIRE_VIOLATION("overflow", NULL, "write", MOAT_BLOCKED);
    REQUIRE(violation.address == block + 66 && violation.block == block);
    REQUIRE(violation.block_size == 64 && violation.signal == SIGSEGV && holds_only(block, 64, 7));
    write_byte(freed(sampled_block()));
    REQUIRE_VIOLATION("use-after-free", NULL, "write", MOAT_BLOCKED);
}

static void read_zero(void *address) {
    REQUIRE_EQUAL(*(volatile char *)address, 0);
}

MOAT_SCENARIO(a_stray_read_goes_on_only_under_continue) {
    REQUIRE_CRASH(read_zero, sampled_block() + 64, SIGSEGV, "moat: overflow aborted",
                  "0 bytes past the end of a block of 64 bytes, in a guard page");
    REQUIRE_CRASH(read_zero, freed(sampled_block()) + 8, SIGSEGV, "moat: use-after-free aborted",
                  "8 bytes into a freed block");
    set_options("on_error=continue");
    const struct outcome *outcome = outcome_of(read_zero, freed(sampled_block()));
    REQUIRE_SAID(outcome, "moat: use-after-free continued");
    REQUIRE_EQUAL(outcome->status, 0);
}

MOAT_SCENARIO(a_write_before_a_sampled_block_is_named) {
    set_options("sample=1,sample_edge=start,on_error=abort");
    REQUIRE_CRASH(write_byte, filled_block(64, 7) - 8, SIGSEGV, "moat: overflow aborted",
                  "8 bytes before a block of 64 bytes");
}

static void write_on_and_on(void *start) {
    for (char *byte = start;; byte++) {
        write_byte(byte);
    }
}

MOAT_SCENARIO(an_overflow_that_runs_on_is_fatal) {
    REQUIRE_CRASH(write_on_and_on, sampled_block(), SIGSEGV, "overflow blocked",
                  "overflow aborted");
}

static void stray_and_carry_on(void *offset) {
    unsigned char *blocks[] = {filled_block(64, 7), filled_block(64, 7), filled_block(64, 7)};
    write_byte(blocks[1] + (intptr_t)offset);
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        REQUIRE(holds_only(blocks[index], 64, 7));
        free(blocks[index]);
    }
    churn(1, 200);
    REQUIRE_EQUAL(moat_verify(), 0);
}

static void require_one_blocked_write(const char *options, intptr_t offset, const char *words) {
    set_options(options);
    const struct outcome *outcome = outcome_of(stray_and_carry_on, (void *)offset);
    REQUIRE_SAID(outcome, "moat: overflow blocked: SIGSEGV: write to");
    REQUIRE_SAID(outcome, words);
    REQUIRE_NOT_SAID(outcome, "\nmoat:");
    REQUIRE_EQUAL(outcome->status, 0);
}

MOAT_SCENARIO(after_a_stray_write_at_either_edge_the_block_is_freed_as_usual) {
    require_one_blocked_write("sample=1,sample_edge=end", 64, "0 bytes past the end of a block");
    require_one_blocked_write("sample=1,sample_edge=start", -1, "1 byte before a block");
}

__attribute__((noinline)) static void *make_block(void) {
    return opaque_pointer(malloc(64));
}

__attribute__((noinline)) static void *drop_block(void *block) {
    void *stale = opaque_pointer(block);
    free(block);
    return opaque_pointer(stale);
}

MOAT_SCENARIO(a_use_after_free_has_all_three_stacks) {
    set_options("sample=1");
    REQUIRE_CRASH(read_byte, drop_block(make_block()), SIGSEGV, "moat: use-after-free aborted",
                  "\n  at read_byte (crashes.c:", "\n  allocated at make_block (guards.c:",
                  "\n  freed at drop_block (guards.c:");
    const struct outcome *outcome = outcome_of(write_byte, drop_block(make_block()));
    REQUIRE_SAID(outcome, "moat: use-after-free blocked");
    REQUIRE_SAID(outcome, "\n  at write_byte (crashes.c:");
    REQUIRE_SAID(outcome, "\n  allocated at make_block (guards.c:");
    REQUIRE_SAID(outcome, "\n  freed at drop_block (guards.c:");
    REQUIRE_EQUAL(outcome->status, 0);
}

// Exits with 1 if a write past one block has changed another.
static void write_into_a_neighbour(void *unused) {
    (void)unused;
    set_options("guard_pages=off"); // or the last slot of a slab might meet one
    unsigned char *blocks[64];
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        blocks[index] = filled_block(64, 7);
    }
    size_t harmed = 0;
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        write_byte(blocks[index] + 100);
    }
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        harmed += !holds_only(blocks[index], 64, 7);
    }
    _exit(harmed != 0);
}

MOAT_SCENARIO(without_sampling_a_stray_access_does_harm_unseen) {
    const struct outcome *outcome = outcome_of(write_into_a_neighbour, NULL);
    REQUIRE(outcome->status == 1 && outcome->errors[0] == '\0');
    outcome = outcome_of(read_byte, drop_block(make_block()));
    REQUIRE(outcome->status == 0 && outcome->errors[0] == '\0');

    set_options("sample=1,sample_edge=end");
    outcome = outcome_of(write_into_a_neighbour, NULL);
    REQUIRE_SAID(outcome, "[64 times]");
    REQUIRE_EQUAL(outcome->status, 0);
}

static unsigned char *private_block(moat_heap **heap) {
    *heap = moat_heap_create("secrets", NULL);
    REQUIRE(*heap != NULL);
    return memset(moat_heap_alloc(*heap, 40, 0), 0xAB, 40);
}

MOAT_SCENARIO(protected_and_destroyed_heaps_are_named) {
    moat_heap *heap = NULL;
    unsigned char *block = private_block(&heap);
    REQUIRE_EQUAL(moat_heap_protect(heap, MOAT_READ_ONLY), 0);
    REQUIRE_CRASH(write_byte, block, SIGSEGV, "in a heap that is read-only", "secrets");
    REQUIRE_EQUAL(moat_heap_protect(heap, MOAT_NO_ACCESS), 0);
    REQUIRE_CRASH(read_byte, block, SIGSEGV, "in a heap that is inaccessible");
    REQUIRE(moat_heap_protect(heap, MOAT_READ_WRITE) == 0 && moat_heap_destroy(heap) == 0);
    REQUIRE_CRASH(read_byte, block, SIGSEGV, "moat: use-after-free", "heap that was destroyed");
}

MOAT_SCENARIO(a_huge_block_has_a_guard_and_goes_when_freed) {
    unsigned char *block = filled_block(40 * MIB, 0);
    REQUIRE_CRASH(write_on_and_on, block + 40 * MIB, SIGSEGV, "moat: overflow aborted",
                  "past the end of a block of 41943040 bytes, in a guard page");
    REQUIRE_CRASH(read_byte, freed(block), SIGSEGV, "moat: use-after-free aborted");
}

static void say_and_give_up(int number, siginfo_t *details, void *context) {
    (void)number, (void)details, (void)context;
    fputs("the program's handler\n", stderr);
}

static void read_under_a_handler(void *address) {
    set_handler(SIGSEGV, say_and_give_up, (int)SA_RESETHAND);
    read_byte(address);
}

MOAT_SCENARIO(the_programs_handler_comes_after_the_one_report) {
    const struct outcome *outcome = outcome_of(read_under_a_handler, sampled_block() + 64);
    const char *report = strstr(outcome->errors, "moat: overflow");
    REQUIRE(report != NULL && strstr(report, "the program's handler") != NULL);
    REQUIRE(strstr(report + 1, "moat:") == NULL && outcome->status == 128 + SIGSEGV);
}

MOAT_SCENARIO(memory_is_dumped_only_on_request_and_never_if_concealed) {
    moat_heap *heap = NULL;
    unsigned char *block = private_block(&heap);
    REQUIRE_EQUAL(moat_heap_protect(heap, MOAT_READ_ONLY), 0);
    REQUIRE_NOT_SAID(outcome_of(write_byte, block), "ab ab ab");
    set_options("dump_memory=on");
    REQUIRE_CRASH(write_byte, block, SIGSEGV, "ab ab ab");
    REQUIRE_CRASH(read_byte, sampled_block() + 64, SIGSEGV, "07 07 07");
    REQUIRE(moat_heap_protect(heap, MOAT_READ_WRITE) == 0 && moat_heap_conceal(heap) == 0);
    REQUIRE_NOT_SAID(outcome_of(call_address, block), "ab ab ab");
    REQUIRE_EQUAL(moat_heap_protect(heap, MOAT_READ_ONLY), 0);
    REQUIRE_NOT_SAID(outcome_of(write_byte, block), "ab ab ab");
}
