// gets, fgets, fgetws, fread and getline.
#include <stdint.h>

#include "stream_fixtures.h"

char *__fgets_chk(char *buffer, size_t known, int limit, FILE *stream);
size_t __fread_chk(void *buffer, size_t known, size_t size, size_t count, FILE *stream);

static char *call_gets(char *buffer) {
    char *(*function)(char *) = (void *)function_named("gets"); // the linker warns of its name
    return function(buffer);
}

static char *call_gets_chk(char *buffer, size_t known) {
    char *(*function)(char *, size_t) = (void *)function_named("__gets_chk");
    return function(buffer, known);
}

// `name` is fgets, fgetws, fread or an _unlocked form. The request is for 100 characters.
static bool read_by_name(const char *name, bool is_fortified, void *buffer, FILE *stream) {
    char symbol[32];
    sprintf(symbol, is_fortified ? "__%s_chk" : "%s", name);
    uintptr_t (*function)(void *, ...) = (void *)function_named(symbol);
    if (name[1] == 'r') {
        return is_fortified ? function(buffer, SIZE_MAX, 1UL, 100UL, stream)
                            : function(buffer, 1UL, 100UL, stream);
    }
    return is_fortified ? function(buffer, SIZE_MAX, 100, stream) : function(buffer, 100, stream);
}

static const struct {
    const char *name;
    const void *stored; // of "abc"
    size_t size;
} readers[] = {
    {"fgets", "abc", 4},    {"fgets_unlocked", "abc", 4},    {"fread", "abc", 3},
    {"fgetws", L"abc", 16}, {"fgetws_unlocked", L"abc", 16}, {"fread_unlocked", "abc", 3}};

#define FOR_EACH_READER() \
    for (size_t form = 0, row = 0; (row = form / 2) < COUNT_OF(readers); form++)

SCENARIO(an_exact_fit_is_silent_whatever_the_limit) {
    FOR_EACH_READER() {
        void *buffer = block_of(readers[row].size);
        FILE *stream = stream_of("abc");
        REQUIRE(read_by_name(readers[row].name, form % 2, buffer, stream) && feof(stream));
        REQUIRE(memcmp(buffer, readers[row].stored, readers[row].size) == 0);
        REQUIRE(!read_by_name(readers[row].name, form % 2, stale_block(), stream));
        REQUIRE(!ferror(stream));
    }
}

SCENARIO(a_line_that_fits_leaves_the_rest_of_the_block_alone) {
    char *line = block_of(5);
    FILE *stream = stdin = stream_with("a\na\0c\nabcd\n\nend", 15);
    REQUIRE(fgets(line, 100, stream) == line && memcmp(line, "a\n\0##", 5) == 0);
    REQUIRE(fgets(line, 100, stream) == line && memcmp(line, "a\0c\n", 5) == 0);
    REQUIRE_TEXT(call_gets(line), "abcd");
    REQUIRE_TEXT(call_gets(line + 4), "");
    REQUIRE_TEXT(call_gets_chk(line, 4), "end");
    REQUIRE(call_gets(line) == NULL && feof(stream));
}

SCENARIO(a_last_item_that_is_incomplete_is_read) {
    char *items = block_of(6);
    REQUIRE_EQUAL(fread(items, 4, 9, stream_of("abcdef")), 1);
    REQUIRE(memcmp(items, "abcdef", 6) == 0);
    REQUIRE_EQUAL(fread(NULL, 0, 9, stream_of("abcdef")), 0);
}

MOAT_SCENARIO(what_does_not_fit_stays_unread) {
    watch_violations();
    FOR_EACH_READER() {
        void *buffer = block_of(readers[row].size);
        FILE *stream = stream_of("abcd");
        REQUIRE(read_by_name(readers[row].name, form % 2, buffer, stream) && !ferror(stream));
        REQUIRE_OVERFLOW(readers[row].name, "write");
        REQUIRE(memcmp(buffer, readers[row].stored, readers[row].size) == 0);
        REQUIRE_EQUAL(fwide(stream, 0) > 0 ? getwc(stream) : (wint_t)getc(stream), 'd');
    }
    char *items = block_of(7);
    FILE *stream = stream_of("aaaabbbbcccc");
    for (int letter = 'a'; letter <= 'c'; letter++) {
        REQUIRE(fread(items, 4, 3, stream) == 1 && holds_only(items, 4, letter));
        REQUIRE_EQUAL(take_violations().count, letter != 'c');
    }
}

MOAT_SCENARIO(no_room_fails_and_ends_every_kind_of_loop) {
    watch_violations();
    FOR_EACH_READER() {
        FILE *stream = stream_of("abc");
        REQUIRE(!read_by_name(readers[row].name, form % 2, stale_block(), stream));
        REQUIRE(errno == EFAULT && ferror(stream) && feof(stream));
        REQUIRE_VIOLATION("use-after-free", readers[row].name, "write", MOAT_BLOCKED);
        clearerr(stream);
        REQUIRE(read_by_name(readers[row].name, form % 2, block_of(readers[row].size), stream));
    }
    FILE *stream = stdin = stream_of("abcdef");
    char *one = block_of(1);
    REQUIRE(fgets(one, 9, stream) == NULL && *one == '\0' && errno == EFAULT);
    REQUIRE_OVERFLOW("fgets", "write");
    REQUIRE(fread(block_of(3), 4, 1, stream) == 0 && feof(stream));
    REQUIRE_OVERFLOW("fread", "write");
    REQUIRE(call_gets(NULL) == NULL && errno == EFAULT && getc(stream) == 'a');
    REQUIRE_VIOLATION("null-pointer", "gets", "write", MOAT_BLOCKED);
}

MOAT_SCENARIO(gets_drops_the_rest_of_a_long_line) {
    watch_violations();
    char *line = block_of(4);
    stdin = stream_of("abcdefgh\nxy\n");
    REQUIRE_TEXT(call_gets(line), "abc");
    REQUIRE_EQUAL(REQUIRE_OVERFLOW("gets", "write").accessed, 9);
    REQUIRE_TEXT(call_gets(line), "xy");
}

MOAT_SCENARIO(what_a_fortified_form_would_abort_is_grave) {
    watch_violations();
    char small[8] = "#######";
    stdin = stream_of("abcdef\ngh\nijklmn");
    REQUIRE_TEXT(call_gets_chk(small, 4), "abc");
    REQUIRE_VIOLATION("overflow", "gets", "write", MOAT_ABORTED);
    REQUIRE_TEXT(__fgets_chk(small, 4, 100, stdin), "gh\n");
    REQUIRE_TEXT(__fgets_chk(small, 4, 100, stdin), "ijk");
    REQUIRE_VIOLATION("overflow", "fgets", "write", MOAT_ABORTED);
    REQUIRE_EQUAL(__fread_chk(small, 4, 1, 5, stdin), 3);
    REQUIRE_VIOLATION("overflow", "fread", "write", MOAT_ABORTED);
    REQUIRE_TEXT(small + 4, "###");
}

SCENARIO(getline_is_silent_while_the_line_fits) {
    char *line = block_of(4);
    size_t size = 100;
    FILE *stream = stream_of("ab\ncd,a longer line");
    REQUIRE(getline(&line, &size, stream) == 3 && strcmp(line, "ab\n") == 0);
    REQUIRE(getdelim(&line, &size, ',', stream) == 3 && size == 100);
    size = 4;
    REQUIRE(getline(&line, &size, stream) == 13);
    REQUIRE(getline(&line, &size, stream) == -1);
    REQUIRE(getdelim(opaque_pointer(NULL), &size, ',', stream) == -1 && errno == EINVAL);
}

MOAT_SCENARIO(getline_corrects_a_false_size_and_refuses_a_freed_buffer) {
    ssize_t (*plain)(char **, size_t *, FILE *) = (void *)function_named("getline");
    watch_violations();
    char *line = block_of(4);
    size_t size = 100;
    FILE *stream = stream_of("a longer line\nnext");
    REQUIRE_EQUAL(plain(&line, &size, stream), 14);
    REQUIRE_OVERFLOW("getline", "write");
    REQUIRE(strcmp(line, "a longer line\n") == 0 && size == moat_room(line));
    REQUIRE(getdelim(&line, block_of(sizeof(int)), '\n', stream_of("a")) == -1 && errno == EFAULT);
    REQUIRE_OVERFLOW("getdelim", "write");
    line = stale_block();
    REQUIRE(__getdelim(&line, &size, '\n', stream) == -1 && errno == EFAULT && feof(stream));
    REQUIRE_VIOLATION("use-after-free", "getline", "write", MOAT_BLOCKED);
}

#define LONG_LINE "0123456789012345678901234567890123456789"

static void overflow_by_gets(char *block) {
    stdin = stream_of(LONG_LINE);
    call_gets(block);
}

static void overflow_by_fgets(char *block) {
    fgets(block, 100, stream_of(LONG_LINE));
}

static void overflow_by_fread(char *block) {
    fread(block, 1, 100, stream_of(LONG_LINE));
}

MOAT_SCENARIO(only_the_guard_saves_the_neighbour) {
    require_harm_only_without_the_guard(overflow_by_gets);
    require_harm_only_without_the_guard(overflow_by_fgets);
    require_harm_only_without_the_guard(overflow_by_fread);
}
