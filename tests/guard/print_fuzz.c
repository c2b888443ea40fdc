// Seeded random formats, printed through the guard and by glibc itself.
#include <printf.h>
#include <stdint.h>

#include "stream_fixtures.h"

enum { ROUNDS = 20000, ROOM = 4096, MOST_CONVERSIONS = 8 };

static uint64_t seed = 1;
#define PICK(choices) (choices)[next_random(&seed) % COUNT_OF(choices)]

// Every call has the same arguments, enough of each type to spill from the registers.
#define GROUP(text) 3, text, 1.5, -2, 2.25L, L"wide", &count
#define ARGUMENTS(text) GROUP(text), GROUP(text), 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, text
static const char types[] = "isdiLwn"
                            "isdiLwn"
                            "dddddddds";
enum { ARGUMENT_COUNT = sizeof types - 1 };

static const char *conversion_for(char type) {
    static const char *const integers[] = {"d", "hhx", "hu", "o", "X", "b", "i"};
    static const char *const doubles[] = {"f", "lg", "e", "A"};
    static const char *const counts[] = {"n", "hhn", "hn", "ln", "zn"};
    static const char *const wides[] = {"ls", "S"};
    switch (type) {
    case 'i':
        return PICK(integers);
    case 'd':
        return PICK(doubles);
    case 'n':
        return PICK(counts);
    case 'w':
        return PICK(wides);
    default:
        return type == 's' ? "s" : "Lf";
    }
}

// Returns whether a string conversion reads more than three characters.
static bool make_format(char *format, bool is_positional) {
    static const char *const texts[] = {"", " ", "%%", "%m", "x$", "%5%"};
    static const char *const flags[] = {"", "", "-", "0", "+ ", "#'", "I"};
    static const char *const widths[] = {"", "", "1", "12"};
    static const int precisions[] = {-1, -1, 0, 3, 4};
    bool reads_on = false;
    size_t count = 1 + next_random(&seed) % ARGUMENT_COUNT;
    for (size_t step = 0; step < count; step++) {
        size_t index = is_positional ? count - 1 - step : step;
        int precision = PICK(precisions);
        bool has_star = next_random(&seed) % 3 == 0 &&
                        (is_positional || (types[index] == 'i' && types[index + 1] == 's'));
        format += sprintf(format, is_positional ? "%s%%%zu$" : "%s%%", PICK(texts), index + 1);
        format += sprintf(format, "%s%s", PICK(flags), PICK(widths));
        if (has_star) {
            format += sprintf(format, is_positional ? ".*1$" : ".*");
            precision = 3;
            index = is_positional ? index : ++step;
        } else if (precision >= 0) {
            format += sprintf(format, ".%d", precision);
        }
        format += sprintf(format, "%s", conversion_for(types[index]));
        reads_on |= types[index] == 's' && (precision < 0 || precision > 3);
    }
    return reads_on;
}

MOAT_SCENARIO(an_unterminated_string_prints_as_a_terminated_one_does) {
    int (*reference)(char *, const char *, ...) = (void *)glibc_function("sprintf");
    char *text = UNTERMINATED("abc");
    char *found = block_of(ROOM);
    watch_violations();
    for (size_t round = 0; round < ROUNDS / 2; round++) {
        char format[1024];
        char wanted[ROOM];
        bool reads_on = make_format(format, round % 2);
        long count = errno = 0;
        int length = reference(wanted, format, ARGUMENTS("abc"));
        long wanted_count = count;
        count = 0;
        REQUIRE_EQUAL(sprintf(found, format, ARGUMENTS(text)), length);
        REQUIRE_TEXT(found, wanted);
        REQUIRE_EQUAL(count, wanted_count);
        REQUIRE_EQUAL(take_violations().count != 0, reads_on);
    }
}

// glibc's parser says what a format takes, which must be words for this call to be sound.
static bool make_arguments(const char *format, void **arguments, long *count) {
    int kinds[MOST_CONVERSIONS] = {0};
    if (parse_printf_format(format, MOST_CONVERSIONS, kinds) > MOST_CONVERSIONS) {
        return false;
    }
    for (size_t index = 0; index < MOST_CONVERSIONS; index++) {
        int kind = kinds[index] & ~PA_FLAG_MASK;
        if (kind == PA_DOUBLE) {
            return false;
        }
        // Taken for a string or a count by mistake, a small number would be reported.
        arguments[index] = kind == PA_STRING || kind == PA_WSTRING ? (void *)L"t" : (void *)5;
        arguments[index] = kinds[index] & PA_FLAG_PTR ? count : arguments[index];
    }
    return true;
}

MOAT_SCENARIO(a_garbled_format_gives_what_glibc_gives) {
    static const char alphabet[] = "%%%%%%%%sssdnScpm*.012-# 'hhllLqzjtwyQ";
    int (*reference)(char *, size_t, const char *, ...) = (void *)glibc_function("snprintf");
    char *found = block_of(ROOM);
    size_t compared = 0;
    for (size_t round = 0; round < 5 * ROUNDS; round++) {
        char format[12] = "";
        for (size_t index = 0; index < sizeof format - 1; index++) {
            format[index] = PICK(alphabet);
        }
        void *words[MOST_CONVERSIONS];
        long count;
        char wanted[ROOM];
        if (!make_arguments(format, words, &count)) {
            continue;
        }
#define WORDS words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7]
        errno = 0;
        int length = reference(wanted, ROOM, format, WORDS);
        errno = 0;
        REQUIRE_EQUAL(snprintf(found, ROOM, format, WORDS), length);
        REQUIRE_TEXT(found, wanted);
        compared++;
    }
    REQUIRE_AT_LEAST(compared, ROUNDS);
}
