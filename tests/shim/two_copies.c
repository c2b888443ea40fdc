// A program that has the static library, started by one that preloads the shared library.
#include <signal.h>

#include "support/probes.h"

static void write_to(void *address) {
    *(volatile char *)address = 0;
}

MOAT_SCENARIO(the_programs_own_copy_recovers_from_a_fault) {
    expect_report("moat: null-pointer aborted");
    REQUIRE_EQUAL(moat_try(write_to, NULL), SIGSEGV);
    churn(1, 1000);
}
