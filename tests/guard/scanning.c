// The scanf family: its source, its format and its targets.
#include <dlfcn.h>
#include <stdint.h>

#include "stream_fixtures.h"

SCENARIO(input_that_fits_is_silent_even_without_a_width) {
    char *word = block_of(4);
    char *set = block_of(3);
    char *characters = block_of(2);
    int number = 0;
    int count = 0;
    FILE *stream = stream_of("  abc 12]x,yz");
    REQUIRE_EQUAL(fscanf(stream, "%s%d%[]x],%n%9c", word, &number, set, &count, characters), 4);
    REQUIRE(strcmp(word, "abc") == 0 && strcmp(set, "]x") == 0 && memcmp(characters, "yz", 2) == 0);
    REQUIRE(number == 12 && count == 11);
    REQUIRE(fscanf(stream, "%s%d", stale_block(), NULL) == EOF);
    REQUIRE_EQUAL(sscanf("7 one and more", "%2$d %1$s", word, &number), 2);
    REQUIRE(number == 7 && strcmp(word, "one") == 0);
    REQUIRE_EQUAL(sscanf("no number", "%d", NULL), 0);
    REQUIRE_EQUAL(sscanf("word", "%s", NULL), 0);
}

SCENARIO(allocating_conversions_work_in_both_dialects) {
    int (*gnu_sscanf)(const char *, const char *, ...) = (void *)function_named("sscanf");
    char *word = block_of(4);
    char *made = NULL;
    REQUIRE_EQUAL(gnu_sscanf("abc allocated", "%s %as", word, &made), 2);
    REQUIRE_TEXT(made, "allocated");
    REQUIRE_EQUAL(sscanf("abc again", "%s %m[a-z]", word, &made), 2);
    REQUIRE_TEXT(made, "again");
    float *number = block_of(sizeof(float));
    REQUIRE(sscanf("abc 1.5s", "%s %as", word, number) == 2 && *number == 1.5F);
}

MOAT_SCENARIO(text_that_does_not_fit_is_cut_and_the_rest_is_skipped) {
    static const struct {
        const char *format;
        size_t size;
        const void *stored;
        size_t wanted;
    } rows[] = {
        {"%s %d", 4, "abc", 7},      {"%s %d", 6, "abcde", 7},   {"%s %d", 1, "", 7},
        {"%5sf %d", 3, "ab", 6},     {"%[a-z] %d", 4, "abc", 7}, {"%[^ ]%d", 1, "", 7},
        {"%6c%d", 4, "abcd", 6},     {"%1$s %2$d", 4, "abc", 7}, {"%ls %d", 12, L"ab", 28},
        {"%l[a-f] %d", 8, L"a", 28}, {"%6lc %d", 8, L"ab", 24},
    };
    watch_violations();
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        wchar_t wide_format[16];
        swprintf(wide_format, COUNT_OF(wide_format), L"%s", rows[row].format);
        static const char *const ways[] = {"sscanf", "fscanf", "swscanf", "fwscanf"};
        for (size_t way = 0; way < COUNT_OF(ways); way++) {
            const void *sources[] = {"abcdef 42", stream_of("abcdef 42"), L"abcdef 42"};
            int (*scan)(const void *, const void *, ...) = (void *)function_named(ways[way]);
            void *target = block_of(rows[row].size);
            int number = 0;
            const void *format = way < 2 ? (const void *)rows[row].format : wide_format;
            REQUIRE_EQUAL(scan(sources[way == 3 ? 1 : way], format, target, &number), 2);
            REQUIRE_EQUAL(REQUIRE_OVERFLOW(ways[way], "write").accessed, rows[row].wanted);
            REQUIRE(number == 42 && memcmp(target, rows[row].stored, rows[row].size) == 0);
        }
    }
}

MOAT_SCENARIO(no_character_is_cut_in_two_when_it_is_encoded) {
    use_utf8();
    watch_violations();
    char *word = block_of(4);
    REQUIRE_EQUAL(swscanf(L"éé", L"%2s", word), 1);
    REQUIRE_OVERFLOW("swscanf", "write");
    REQUIRE_TEXT(word, "é");
}

MOAT_SCENARIO(each_kind_of_number_needs_its_own_size) {
    static const struct {
        const char *format;
        size_t size;
    } rows[] = {{"%hhd", 1}, {"%hu", 2}, {"%i", 4},  {"%lx", 8}, {"%lld", 8},  {"%zu", 8},
                {"%jd", 8},  {"%p", 8},  {"%f", 4},  {"%lg", 8}, {"%Lf", 16},  {"%*d%n", 4},
                {"%ms", 8},  {"%c", 1},  {"%lc", 4}, {"%qd", 8}, {"%*d%hn", 2}};
    watch_violations();
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        sscanf("7", rows[row].format, block_of(rows[row].size));
        REQUIRE_NO_VIOLATION();
        sscanf("7", rows[row].format, block_of(rows[row].size - 1));
        REQUIRE_EQUAL(REQUIRE_OVERFLOW("sscanf", "write").accessed, rows[row].size);
    }
    int *narrow = block_of(sizeof(int));
    REQUIRE(sscanf("-5", "%ld", narrow) == 1 && *narrow == -5);
    REQUIRE_OVERFLOW("sscanf", "write");
}

MOAT_SCENARIO(a_target_with_no_room_ends_the_call) {
    watch_violations();
    FILE *stream = stream_of("1 two three");
    int number = 0;
    REQUIRE(fscanf(stream, "%d %s %s", &number, stale_block(), block_of(9)) == 1);
    REQUIRE(errno == EFAULT && ferror(stream));
    REQUIRE_VIOLATION("use-after-free", "fscanf", "write", MOAT_BLOCKED);
    REQUIRE(fscanf(stream, "%s", stale_block()) == EOF && feof(stream));
    REQUIRE_VIOLATION("use-after-free", "fscanf", "write", MOAT_BLOCKED);
    REQUIRE(sscanf("1", "%d", NULL) == EOF);
    REQUIRE_VIOLATION("null-pointer", "sscanf", "write", MOAT_BLOCKED);
}

MOAT_SCENARIO(the_source_and_the_format_end_with_their_blocks) {
    watch_violations();
    char word[32];
    REQUIRE(sscanf(UNTERMINATED("abc"), "%s", word) == 1 && strcmp(word, "abc") == 0);
    REQUIRE_OVERFLOW("sscanf", "read");
    REQUIRE(sscanf("def", UNTERMINATED("%s"), word) == 1 && strcmp(word, "def") == 0);
    REQUIRE_OVERFLOW("sscanf", "read");
    REQUIRE(swscanf(UNTERMINATED(L"gh"), UNTERMINATED(L"%s"), word) == 1);
    REQUIRE(take_violations().count == 2 && strcmp(word, "gh") == 0);
    REQUIRE(sscanf(stale_block(), "%s", word) == EOF);
    REQUIRE_VIOLATION("use-after-free", "sscanf", "read", MOAT_ABORTED);
}

// Both platforms pass pointers alike, whether or not a function is variadic.
static int scan_word(any_function *scan, const char *name, ...) {
    bool is_wide = strchr(name, 'w') != NULL;
    const void *format = is_wide ? (const void *)L"%s" : "%s";
    const void *text = is_wide ? (const void *)L"abcdef" : "abcdef";
    stdin = stream_of("abcdef");
    va_list list;
    va_start(list, name);
    void *last = name[0] == 'v' ? &list : va_arg(list, void *);
    name += name[0] == 'v';
    int result = name[0] == 'w' || name[1] == 'c'
                     ? scan(format, last)
                     : scan(name[0] == 'f' ? (const void *)stdin : text, format, last);
    va_end(list);
    return result;
}

MOAT_SCENARIO(every_name_is_checked) {
    static const char *const prefixes[] = {"", "__isoc99_", "__isoc23_"};
    static const char *const names[] = {"scanf",   "fscanf",  "sscanf",   "wscanf",
                                        "fwscanf", "swscanf", "vscanf",   "vfscanf",
                                        "vsscanf", "vwscanf", "vfwscanf", "vswscanf"};
    watch_violations();
    for (size_t dialect = 0; dialect < COUNT_OF(prefixes); dialect++) {
        for (size_t row = 0; row < COUNT_OF(names); row++) {
            char symbol[32];
            sprintf(symbol, "%s%s", prefixes[dialect], names[row]);
            any_function *scan = dialect < 2 ? function_named(symbol)
                                             : (any_function *)dlvsym(NULL, symbol, "GLIBC_2.38");
            char *word = block_of(4);
            REQUIRE(scan != NULL && scan_word(scan, names[row], word) == 1);
            REQUIRE_OVERFLOW(names[row], "write");
            REQUIRE_TEXT(word, "abc");
        }
    }
}

static void scan_too_much(char *block) {
    sscanf("0123456789012345678901234567890123456789", "%s", block);
}

MOAT_SCENARIO(only_the_guard_saves_the_neighbour) {
    require_harm_only_without_the_guard(scan_too_much);
}
