// The trimmer, turned on and off from outside.
#include "../inspect/control_client.h"

MOAT_SCENARIO(moat_ctl_starts_and_ends_it) {
    start_control();
    for (size_t time = 0; time < 3; time++) {
        REQUIRE_EQUAL(ask(SET, "trimmer=on"), DONE);
        REQUIRE_EQUAL(count_threads(), 1 + CONTROL_THREADS + 2);
        REQUIRE_EQUAL(ask(SET, "trimmer=off"), DONE);
        REQUIRE_EQUAL(count_threads(), 1 + CONTROL_THREADS);
    }
}
