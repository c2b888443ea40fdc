// Options reach the heap from the environment and from moat_set.
#include <errno.h>
#include <stdlib.h>

#include "support/probes.h"

static bool zeroes_on_free(void) {
    return holds_only(freed(filled_block(64, 'S')), 64, 0);
}

ENTRY_POINT(require_zero_on_free) {
    REQUIRE(zeroes_on_free());
}

MOAT_SCENARIO(a_bad_entry_in_the_environment_is_named_and_the_rest_applies) {
    expect_report("moat: unknown option 'canry'; did you mean 'canary'?");
    expect_report(
        "moat: bad value 'eagre' for trim (it takes auto, eager, off); did you mean 'eager'?");
    setenv("MOAT_OPTIONS", "canry=off,zero=free,trim=eagre", 1);
    restart_at("require_zero_on_free");
}

MOAT_SCENARIO(moat_set_applies_all_or_nothing) {
    expect_report("moat: unknown option 'canry'");
    REQUIRE_EQUAL(moat_set(NULL, "zero=free,canry=off"), EINVAL);
    REQUIRE_EQUAL(moat_set(NULL, NULL), EINVAL);
    REQUIRE_EQUAL(moat_set((moat_heap *)&errno, "zero=free"), EINVAL);
    REQUIRE(!zeroes_on_free());
    set_options("zero=free");
    REQUIRE(zeroes_on_free());
}

static void *turn_zeroing_on(void *unused) {
    set_options("zero=free");
    return unused;
}

MOAT_SCENARIO(moat_set_reaches_other_threads_at_once) {
    REQUIRE(!zeroes_on_free());
    run_on_thread(turn_zeroing_on, NULL);
    REQUIRE(zeroes_on_free());
}
