// strict and debug find a write to a freed block before its memory is used again.
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>

#include "support/probes.h"
#include "support/violations.h"

enum { TRIES = 3000 };

// Writes to a freed block, and allocates until that is seen. Returns whether the byte came back.
static bool damage_is_reused(size_t size, size_t offset, unsigned char byte) {
    warm_up(size);
    unsigned char *stale = freed(malloc(size));
    stale[offset] = byte;
    bool reused = false;
    void *held[40] = {0};
    for (size_t tries = 0; tries < (size < 50 * KIB ? TRIES : 100); tries++) {
        void **place = &held[tries % (size < 50 * KIB ? COUNT_OF(held) : 2)];
        free(*place);
        *place = malloc(size);
        reused |= (size_t)(stale + offset - (unsigned char *)*place) < size;
    }
    for (size_t index = 0; index < COUNT_OF(held); index++) {
        free(held[index]);
    }
    return reused;
}

static void require_damage_is_found(const char *options, unsigned char byte) {
    watch_violations();
    set_options(options);
    FOR_EACH_KIND_OF_SIZE() {
        for (size_t offset = 0; offset < size && size <= MIB; offset += size - 1 + (size == 1)) {
            REQUIRE(!damage_is_reused(size, offset, byte));
            malloc_trim(0);
            free(malloc(1));
            struct seen seen = take_violations();
            REQUIRE(seen.count == 1 && seen.violation.action == MOAT_ABORTED);
            REQUIRE((char *)seen.violation.block + offset == seen.violation.address);
        }
    }
}

MOAT_SCENARIO(strict_finds_it) {
    require_damage_is_found("preset=strict,sample=off,trim=off", 0);
}

MOAT_SCENARIO(debug_finds_it) {
    require_damage_is_found("preset=debug,trim=off", 'x');
}

MOAT_SCENARIO(zeros_are_checked_like_poison) {
    require_damage_is_found("preset=debug,zero=free,trim=off", 'x');
}

MOAT_SCENARIO(by_default_the_damage_reaches_the_next_owner) {
    set_options("random=off");
    REQUIRE(damage_is_reused(24, 0, 0) && damage_is_reused(MIB, 0, 0));
}

static void write_after_free(void) {
    damage_is_reused(24, 8, 0);
}

MOAT_SCENARIO(it_aborts) {
    set_options("preset=debug");
    expect_report("moat: corruption aborted: malloc()");
    REQUIRE_EQUAL(run_in_child(write_after_free), 128 + SIGABRT);
}

static void *write_after_free_and_end(void *unused) {
    freed(malloc(200))[0] = 0;
    return unused;
}

MOAT_SCENARIO(it_is_found_when_the_thread_ends) {
    watch_violations();
    set_options("preset=debug");
    run_on_thread(write_after_free_and_end, NULL);
    REQUIRE_VIOLATION("corruption", "pthread_exit", NULL, MOAT_ABORTED);
}

MOAT_SCENARIO(it_is_found_when_a_neighbour_grows_over_it) {
    watch_violations();
    set_options("preset=debug,trim=off,quarantine=off");
    unsigned char *first = malloc(200 * KIB);
    unsigned char *second = malloc(200 * KIB);
    REQUIRE(second == first + 256 * KIB);
    freed(second)[8] = 0;
    REQUIRE(realloc(opaque_pointer(first), 400 * KIB) != first);
    REQUIRE_VIOLATION("corruption", "realloc", NULL, MOAT_ABORTED);
}
