// Apart from leaks.c, because in a static program the mere call makes scans read whole stacks.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hiding.h"

static volatile bool may_end;

static void *wait_for_the_end(void *unused) {
    free(filled_block(1, 1));
    while (!may_end) {
        usleep(1000);
    }
    return unused;
}

static void require_no_leak_with_a_pointer_at(void *place) {
    hidden_store(place, hidden_block(100), 0);
    scrub();
    REQUIRE_EQUAL(moat_leaks_walk(NULL, NULL, NULL, NULL), 0);
}

MOAT_SCENARIO(the_programs_data_round_and_in_a_supplied_stack_are_roots) {
    char *memory = map_after_a_guard(MIB, MAP_PRIVATE);
    pthread_attr_t attributes;
    pthread_t thread;
    REQUIRE(pthread_attr_init(&attributes) == 0);
    REQUIRE(pthread_attr_setstack(&attributes, memory + MIB / 2, MIB / 2) == 0);
    REQUIRE(pthread_create(&thread, &attributes, wait_for_the_end, NULL) == 0);
    require_no_leak_with_a_pointer_at(memory);
    may_end = true;
    join_thread(thread);
    require_no_leak_with_a_pointer_at(memory + MIB / 2);
}
