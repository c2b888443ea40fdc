// fwrite, puts and their kin, and the buffers that a program lends to a stream.
#include "stream_fixtures.h"

typedef size_t item_writer(const void *buffer, size_t size, size_t count, FILE *stream);
typedef int string_writer(const void *text, FILE *stream);

static const char *const item_writers[] = {"fwrite", "fwrite_unlocked"};
static const char *const string_writers[] = {"fputs", "fputs_unlocked", "fputws", "fputws_unlocked",
                                             "puts"};

SCENARIO(whole_blocks_are_written) {
    FILE *stream = stdout = stream_of("");
    REQUIRE_EQUAL(fwrite(UNTERMINATED("abcd"), 2, 2, stream), 2);
    REQUIRE_EQUAL(fwrite(stale_block(), 1, opaque_size(0), stream), 0);
    REQUIRE(fputs(block_with("ef", 3), stream) >= 0 && puts(block_with("g", 2)) == 2);
    REQUIRE_TEXT(contents_of(stream), "abcdefg\n");
}

MOAT_SCENARIO(fwrite_is_short_and_its_retry_fails) {
    watch_violations();
    for (size_t row = 0; row < COUNT_OF(item_writers); row++) {
        item_writer *write_items = (void *)function_named(item_writers[row]);
        FILE *stream = stream_of("");
        char *items = UNTERMINATED("aabbc");
        REQUIRE(write_items(items, 2, 9, stream) == 2 && ferror(stream) && !feof(stream));
        REQUIRE_EQUAL(REQUIRE_OVERFLOW(item_writers[row], "read").accessed, 18);
        REQUIRE(write_items(items + 4, 2, 7, stream) == 0 && errno == EFAULT);
        REQUIRE_OVERFLOW(item_writers[row], "read");
        REQUIRE_EQUAL(write_items(stale_block(), 1, 6, stream), 0);
        REQUIRE_VIOLATION("use-after-free", item_writers[row], "read", MOAT_BLOCKED);
        REQUIRE_TEXT(contents_of(stream), "aabb");
    }
}

MOAT_SCENARIO(a_string_ends_with_its_block_and_a_freed_one_fails) {
    watch_violations();
    for (size_t row = 0; row < COUNT_OF(string_writers); row++) {
        const char *name = string_writers[row];
        string_writer *put = (void *)function_named(name);
        FILE *stream = stdout = stream_of("");
        REQUIRE(put(name[4] == 'w' ? UNTERMINATED(L"abc") : UNTERMINATED("abc"), stream) >= 0);
        REQUIRE_OVERFLOW(name, "read");
        REQUIRE(put(stale_block(), stream) == EOF && errno == EFAULT && ferror(stream));
        REQUIRE_VIOLATION("use-after-free", name, "read", MOAT_BLOCKED);
        REQUIRE_TEXT(contents_of(stream), name[0] == 'p' ? "abc\n" : "abc");
    }
}

MOAT_SCENARIO(perror_ends_its_string_with_the_block) {
    watch_violations();
    FILE *saved = stderr;
    FILE *stream = stderr = stream_of("");
    char *text = UNTERMINATED("abc");
    fwide(stream, -1);
    errno = EDOM;
    perror(text);
    stderr = saved;
    REQUIRE_OVERFLOW("perror", "read");
    REQUIRE_TEXT(contents_of(stream), "abc: Numerical argument out of domain\n");
}

MOAT_SCENARIO(without_the_guard_freed_bytes_reach_the_file) {
    set_options("check_libc=off,poison=0");
    FILE *stream = stream_of("");
    REQUIRE_EQUAL(fwrite(stale_block(), 1, 6, stream), 6);
    REQUIRE_TEXT(contents_of(stream), "secret");
}

SCENARIO(a_buffer_of_the_stated_size_is_silent) {
    FILE *stream = stream_of("");
    REQUIRE(setvbuf(stream, block_of(1), _IONBF, 100) == 0);
    REQUIRE(setvbuf(stream, NULL, _IOFBF, 100) == 0);
    REQUIRE(setvbuf(stream, block_of(200), _IOLBF, 200) == 0);
    setbuf(stream, block_of(BUFSIZ));
    setbuf(stream, NULL);
    REQUIRE(fmemopen(NULL, 100, "w+") != NULL);
    REQUIRE_EQUAL(getc(fmemopen(UNTERMINATED("abc"), 3, "r")), 'a');
}

MOAT_SCENARIO(a_stream_gets_only_the_room_that_its_buffer_has) {
    static const char *const names[] = {"setvbuf", "setbuffer", "setbuf"};
    watch_violations();
    for (size_t row = 0; row < COUNT_OF(names); row++) {
        FILE *stream = stream_of("");
        function_named(names[row])(stream, block_of(200), row == 0 ? (size_t)_IOFBF : 1000, 1000UL);
        REQUIRE_OVERFLOW(names[row], "write");
        fprintf(stream, "%900d", 1);
        REQUIRE_EQUAL(strlen(contents_of(stream)), 900);
    }
    REQUIRE(setvbuf(stream_of(""), stale_block(), _IOFBF, 10) != 0 && errno == EFAULT);
    REQUIRE_VIOLATION("use-after-free", "setvbuf", "write", MOAT_BLOCKED);

    char found[100];
    FILE *stream = fmemopen(UNTERMINATED("abc"), 100, "r");
    REQUIRE_OVERFLOW("fmemopen", "read");
    REQUIRE_EQUAL(fread(found, 1, sizeof found, stream), 3);
    REQUIRE(fmemopen(stale_block(), 100, "w") == NULL && errno == EFAULT);
    REQUIRE_VIOLATION("use-after-free", "fmemopen", "write", MOAT_BLOCKED);
}

static void overflow_by_fmemopen(char *block) {
    FILE *stream = fmemopen(block, 100, "w");
    fprintf(stream, "%40d", 1);
    fclose(stream);
}

MOAT_SCENARIO(only_the_guard_saves_the_neighbour) {
    require_harm_only_without_the_guard(overflow_by_fmemopen);
}
