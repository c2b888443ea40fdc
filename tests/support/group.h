// What a cmocka group includes.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "support.h"

#ifdef __cplusplus
extern "C" {
#endif
#include <cmocka.h>
#ifdef __cplusplus
}
#endif

#define TEST(name) static void name(__attribute__((unused)) void **state)

// Runs the first group everywhere and the second on Moat alone; gives main's result.
#define RUN_GROUPS(as_on_glibc, on_moat_alone)                      \
    finish_groups(cmocka_run_group_tests(as_on_glibc, NULL, NULL) + \
                  (on_moat() ? cmocka_run_group_tests(on_moat_alone, NULL, NULL) : 0))

static inline int finish_groups(int failures) {
    require_expected_allocator();
    return failures != 0;
}
