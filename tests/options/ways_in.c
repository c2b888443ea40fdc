// Options reach the heap from the config file, the environment and moat_set.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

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

static void restart_with_config(const char *text) {
    char own_path[1024] = "";
    REQUIRE(readlink("/proc/self/exe", own_path, sizeof own_path - 1) > 0);
    REQUIRE(dup2(memfd_create("config", 0), 90) == 90 && dprintf(90, "[%s]\n%s", own_path, text));
    setenv("MOAT_CONFIG", "/dev/fd/90", 1);
    restart_at("require_zero_on_free");
}

MOAT_SCENARIO(a_bad_line_in_the_config_file_is_named_and_the_rest_applies) {
    expect_report("moat: /dev/fd/90, line 2: unknown option 'canry'");
    restart_with_config("canry=off\nzero=free\n[other]\nzero=off");
}

MOAT_SCENARIO(the_environment_wins_over_the_config_file) {
    setenv("MOAT_OPTIONS", "zero=free,enabled=on", 1);
    restart_with_config("zero=off\nenabled=off");
}

MOAT_SCENARIO(a_config_file_that_would_block_does_not_hold_the_program_up) {
    int ends[2];
    REQUIRE(pipe(ends) == 0 && dup2(ends[0], 90) == 90);
    expect_report("moat: /dev/fd/90: cannot be read, and is left out: it is not a regular file");
    setenv("MOAT_CONFIG", "/dev/fd/90", 1);
    setenv("MOAT_OPTIONS", "zero=free", 1);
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
