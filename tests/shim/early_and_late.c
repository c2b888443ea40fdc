// Calls before Moat's constructor, from inside the loader, and after exit began.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugins/neighbour.h"
#include "support/support.h"

static void *earliest_blocks[SAMPLE_SIZE_COUNT];

// Runs before every constructor, libc's included.
static void before_constructors(int count, char **arguments, char **environment) {
    (void)environment;
    if (count == 2 && strstr(arguments[1], "thread_keys") != NULL) {
        // Past the 32nd key, pthread_setspecific itself calls calloc.
        for (size_t index = 0; index < 40; index++) {
            pthread_key_t key;
            REQUIRE(pthread_key_create(&key, NULL) == 0);
        }
    }
    if (count == 2 && strstr(arguments[1], "before_any_constructor") != NULL) {
        churn(1, 500);
        for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
            earliest_blocks[index] = patterned_block(sample_sizes[index]);
        }
    }
}
__attribute__((section(".preinit_array"),
               used)) static void (*preinit)(int, char **, char **) = before_constructors;

SCENARIO(blocks_made_before_any_constructor_are_ordinary_blocks) {
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        REQUIRE(earliest_blocks[index] != NULL);
        REQUIRE(holds_pattern(earliest_blocks[index], sample_sizes[index]));
        require_live_block(earliest_blocks[index], sample_sizes[index]);
        free(realloc(earliest_blocks[index], 5000));
    }
}

SCENARIO(a_block_from_another_librarys_constructor_is_an_ordinary_block) {
    require_live_block(neighbour_block_from_constructor(), NEIGHBOUR_BLOCK_SIZE);
    free(neighbour_block_from_constructor());
}

// At this point libc has not yet set `environ`, which is where options come from.
ENTRY_POINT(expect_zeroing_after_calls_before_any_constructor) {
    for (size_t round = 0; round < 5000; round++) {
        void *block = malloc(700);
        REQUIRE(holds_only(opaque_pointer(block), 700, 0));
        write_pattern(block, 700);
        free(block);
    }
}

MOAT_SCENARIO(options_apply_even_if_malloc_ran_before_libc_was_ready) {
    REQUIRE(setenv("MOAT_OPTIONS", "zero=alloc", 1) == 0);
    restart_at("expect_zeroing_after_calls_before_any_constructor");
}

static void *churn_briefly(void *unused) {
    churn(2, 200);
    return unused;
}

SCENARIO(threads_allocate_when_the_program_took_the_first_thread_keys) {
    for (size_t round = 0; round < 20; round++) {
        run_on_thread(churn_briefly, NULL);
    }
}

// A failed lookup allocates its message while the loader's lock is held.
static void *fail_to_look_up(void *unused) {
    for (size_t round = 0; round < 100; round++) {
        REQUIRE(dlsym(RTLD_DEFAULT, "no_such_symbol") == NULL);
        REQUIRE(strstr(dlerror(), "no_such_symbol") != NULL);
        REQUIRE(dlclose(open_plugin("allocating.so", RTLD_NOW)) == 0);
    }
    // This message is left for the thread's last moments to free.
    REQUIRE(dlsym(RTLD_DEFAULT, "no_such_symbol") == NULL);
    return unused;
}

SCENARIO(calls_from_dlsym_and_dlopen_are_served) {
    pthread_t thread = start_thread(fail_to_look_up, NULL);
    fail_to_look_up(NULL);
    join_thread(thread);
}

// These scenarios exit with a failure, which only the last hook turns into a success.
static void *kept_until_the_end;

static void allocate_and_succeed(void) {
    churn(3, 2000);
    REQUIRE(holds_pattern(kept_until_the_end, 100));
    free(kept_until_the_end);
    require_expected_allocator();
    _exit(EXIT_SUCCESS);
}

static void begin_exit(void) {
    kept_until_the_end = patterned_block(100);
    exit(EXIT_FAILURE);
}

SCENARIO(calls_from_an_exit_handler_are_served) {
    REQUIRE(atexit(allocate_and_succeed) == 0);
    begin_exit();
}

SCENARIO(calls_from_a_later_librarys_destructor_are_served) {
    neighbour_call_from_destructor(allocate_and_succeed);
    begin_exit();
}

static ssize_t write_at_the_very_end(void *cookie, const char *bytes, size_t size) {
    (void)cookie;
    (void)bytes;
    allocate_and_succeed();
    return (ssize_t)size;
}

// Streams are flushed after every destructor has run.
SCENARIO(calls_from_the_final_flush_are_served_while_threads_still_allocate) {
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_at_the_very_end});
    REQUIRE(stream != NULL && fputs("unflushed", stream) >= 0);
    start_busy_threads();
    begin_exit();
}
