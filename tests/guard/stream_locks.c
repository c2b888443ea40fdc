// Calls that hold a stream's lock: cancellation, moat_try, and threads with little stack.
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "stream_fixtures.h"

static void read_by_fgets(void *stream) {
    fgets(block_of(4), 100, stream);
}

static void read_by_gets(void *stream) {
    stdin = stream;
    function_named("gets")(block_of(4));
}

static void read_by_fread(void *stream) {
    fread(block_of(4), 1, 100, stream);
}

static void read_by_fscanf(void *stream) {
    fscanf(stream, "%s", block_of(4));
}

static void read_by_getline(void *stream) {
    char *line = block_of(4);
    getline(&line, &(size_t){100}, stream);
}

static void (*const readers[])(void *) = {read_by_fgets, read_by_gets, read_by_fread,
                                          read_by_fscanf, read_by_getline};
static size_t row;

static void *is_unlocked(void *stream) {
    if (ftrylockfile(stream) != 0) {
        return NULL;
    }
    funlockfile(stream);
    return stream;
}

static void *read_while_cancelled(void *stream) {
    pthread_cancel(pthread_self());
    readers[row](stream);
    return NULL;
}

SCENARIO(a_cancelled_read_leaves_the_stream_unlocked) {
    for (row = 0; row < COUNT_OF(readers); row++) {
        FILE *stream = stream_of("ab");
        REQUIRE(run_on_thread(read_while_cancelled, stream) == PTHREAD_CANCELED);
        REQUIRE(is_unlocked(stream));
    }
}

MOAT_SCENARIO(a_report_that_leaves_through_moat_try_leaves_the_stream_unlocked) {
    set_options("on_error=abort,report=none");
    for (row = 0; row < COUNT_OF(readers); row++) {
        FILE *stream = stream_of("abcdefgh");
        REQUIRE_EQUAL(moat_try(readers[row], stream), SIGABRT);
        REQUIRE(run_on_thread(is_unlocked, stream));
    }
}

static void *misuse_everything(void *unused) {
    char *block = block_of(4);
    sprintf(block, UNTERMINATED("%1$s%2$f"), UNTERMINATED("abcdef"), 1.5);
    swscanf(UNTERMINATED(L"abcdef"), UNTERMINATED(L"%s"), block);
    return unused;
}

MOAT_SCENARIO(the_deepest_paths_fit_on_the_smallest_stack) {
    for (int count = 0; count < 6; count++) {
        expect_report("moat: overflow blocked: s");
    }
    join_thread(start_thread_with_stack(misuse_everything, NULL, PTHREAD_STACK_MIN));
}
