#include "require.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "allocator.h"

enum { SKIP_STATUS = 77 }; // SKIP_RETURN_CODE in CMakeLists.txt

void fail_at(const char *file, int line, const char *text) {
    fprintf(stderr, "FAILED: %s:%d: %s\n", file, line, text);
    _exit(EXIT_FAILURE);
}

void require_between(const char *file, int line, const char *text, size_t value, size_t low,
                     size_t high) {
    if (value < low || value > high) {
        char message[256];
        snprintf(message, sizeof message, "%s is %zu, %s %zu", text, value,
                 value < low ? "less than" : "more than", value < low ? low : high);
        fail_at(file, line, message);
    }
}

void require_equal(const char *file, int line, const char *text, size_t value, size_t wanted) {
    require_between(file, line, text, value, wanted, wanted);
}

void skip_because(const char *reason) {
    fprintf(stderr, "SKIPPED: %s\n", reason);
    _exit(SKIP_STATUS);
}

void expect_report(const char *start) {
    fprintf(stderr, "expected next: %s\n", start);
}

static const char *expected_allocator(void) {
    const char *name = getenv("EXPECTED_ALLOCATOR");
    REQUIRE(name != NULL && "the test is started by run.sh");
    return name;
}

bool on_moat(void) {
    return strcmp(expected_allocator(), "moat") == 0;
}

void require_expected_allocator(void) {
    bool any = strcmp(expected_allocator(), "any") == 0;
    REQUIRE(any || strcmp(serving_allocator(), expected_allocator()) == 0);
    if (on_moat()) {
        REQUIRE(moat_verify != NULL);
        REQUIRE_EQUAL(moat_verify(), 0);
    }
}
