// Checks that work anywhere: on any thread, in a fork child, before main and after exit.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define REQUIRE(condition) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, #condition))
#define REQUIRE_EQUAL(value, wanted) require_equal(__FILE__, __LINE__, #value, value, wanted)
#define REQUIRE_AT_MOST(value, limit) REQUIRE_BETWEEN(value, 0, limit)
#define REQUIRE_AT_LEAST(value, limit) REQUIRE_BETWEEN(value, limit, (size_t)-1)
#define REQUIRE_BETWEEN(value, low, high) \
    require_between(__FILE__, __LINE__, #value, value, low, high)

__attribute__((noreturn)) void fail_at(const char *file, int line, const char *text);
void require_equal(const char *file, int line, const char *text, size_t value, size_t wanted);
void require_between(const char *file, int line, const char *text, size_t value, size_t low,
                     size_t high);

// Ends the test in the way that CTest shows as skipped.
__attribute__((noreturn)) void skip_because(const char *reason);

// Tells run.sh that a report which starts with this text must follow.
void expect_report(const char *start);

// Whether this run is meant to be on Moat.
bool on_moat(void);

// The allocator that run.sh named serves malloc, and if it is Moat, its heap is sound.
void require_expected_allocator(void);
