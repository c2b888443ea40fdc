// Number parsers, on random text that ends with its block.
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <wchar.h>

#include "string_cases.h"

enum { MOST_PIECES = 6, TEXT_BYTES = 256 };

static uint64_t seed = 1;

static size_t random_text(char *text) {
    static const char *const pieces[] = {
        " ",  "\t", "-",   "+",     "0",
        "0x", "1",  "9",   ".",     "e",
        "p",  "f",  "inf", "inity", "nan",
        "(",  ")",  "_",   ",",     "1234567890123456789012345678901234"};
    char *end = text;
    *end = '\0';
    for (size_t count = next_random(&seed) % MOST_PIECES; count > 0; count--) {
        end = stpcpy(end, pieces[next_random(&seed) % COUNT_OF(pieces)]);
    }
    return (size_t)(end - text);
}

// On the stack, the text goes straight to glibc. In the block, digits follow it in place of a
// terminator, so a parser that read on would give another result.
#define COMPARE(type, parser, ...)                                             \
    do {                                                                       \
        type model[TEXT_BYTES];                                                \
        type *block = malloc(length * sizeof(type));                           \
        for (size_t index = 0; index <= length; index++) {                     \
            model[index] = (unsigned char)text[index];                         \
        }                                                                      \
        memcpy(block, model, length * sizeof(type));                           \
        ((volatile char *)opaque_pointer(block))[length * sizeof(type)] = '1'; \
        type *model_end = NULL;                                                \
        type *end = NULL;                                                      \
        errno = 0;                                                             \
        __auto_type wanted = parser(model, &model_end, ##__VA_ARGS__);         \
        int wanted_errno = errno;                                              \
        errno = 0;                                                             \
        __auto_type value = parser(block, &end, ##__VA_ARGS__);                \
        REQUIRE(value == wanted || (value != value && wanted != wanted));      \
        REQUIRE(end - block == model_end - model && errno == wanted_errno);    \
        bool is_all_read = end == block + length || is_only_a_start(text);     \
        REQUIRE_EQUAL(take_violations().count, is_all_read);                   \
        free(block);                                                           \
    } while (0)

static bool is_only_a_start(const char *text) {
    text += strspn(text, " \t");
    return text[*text == '+' || *text == '-'] == '\0';
}

MOAT_SCENARIO(a_number_ends_with_its_block) {
    static const int bases[] = {0, 2, 10, 16, 36};
    set_options("canary=off");
    watch_violations();
    locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);
    for (size_t trial = 0; trial < 20000; trial++) {
        char text[TEXT_BYTES];
        size_t length = random_text(text);
        int base = bases[trial % COUNT_OF(bases)];
        COMPARE(char, strtol, base);
        COMPARE(char, strtoull_l, base, locale);
        COMPARE(wchar_t, wcstoumax, base);
        COMPARE(char, strtod);
        COMPARE(char, strtold_l, locale);
        COMPARE(wchar_t, wcstof);
    }
}

MOAT_SCENARIO(atoi_and_its_kin_are_checked) {
    // Called by name, they would be turned into strtol and strtod.
    int (*volatile whole_int)(const char *) = atoi;
    long long (*volatile whole_long)(const char *) = atoll;
    double (*volatile whole_double)(const char *) = atof;
    watch_violations();
    REQUIRE(whole_int(block_of("12\n")) == 12 && whole_double(strdup("1.5")) == 1.5);
    REQUIRE_NO_VIOLATION();
    REQUIRE(whole_long(block_of("-9007199254740993")) == -9007199254740993);
    REQUIRE_CUT("atoll", "read");
    REQUIRE(whole_double(block_of("1.5")) == 1.5);
    REQUIRE_CUT("atof", "read");
    REQUIRE(whole_int((char *)freed(strdup("12"))) == 0);
    REQUIRE_VIOLATION("use-after-free", "atoi", "read", MOAT_ABORTED);
}
