// Multibyte and wide strings, with glibc's own functions on ample buffers as the model.
#include "call_support.h"

#include <dlfcn.h>
#include <limits.h>
#include <locale.h>
#include <wchar.h>

#define FAILED ((size_t)-1)

enum { MOST = 12, AMPLE = 64 * sizeof(wchar_t) };
enum form { WHOLE, RESTARTABLE, COUNTED, FORM_COUNT };

static const char *const names[2][FORM_COUNT] = {{"wcstombs", "wcsrtombs", "wcsnrtombs"},
                                                 {"mbstowcs", "mbsrtowcs", "mbsnrtowcs"}};

struct trial {
    bool widens;
    enum form form;
    size_t count; // of COUNTED
    size_t limit;
};

static size_t run(void *library, struct trial trial, void *to, const void **from) {
    void *function = find_symbol(library, names[trial.widens][trial.form]);
    mbstate_t state = {0};
    // The narrowing functions differ from these only in what their pointers point to.
    return trial.form == WHOLE ? ((__typeof__(mbstowcs) *)function)(to, *from, trial.limit)
           : trial.form == RESTARTABLE
               ? ((__typeof__(mbsrtowcs) *)function)(to, (const char **)from, trial.limit, &state)
               : ((__typeof__(mbsnrtowcs) *)function)(to, (const char **)from, trial.count,
                                                      trial.limit, &state);
}

// Characters of every length, and now and then an invalid one. Gives the bytes.
static size_t random_text(uint64_t *seed, bool is_wide, void *text) {
    static const wchar_t characters[] = {L'a', L'z', 0xE9, 0x20AC, 0x1F600};
    wchar_t wide[MOST + 1] = {0};
    size_t count = next_random(seed) % MOST;
    for (size_t i = 0; i < count; i++) {
        wide[i] = characters[next_random(seed) % COUNT_OF(characters)];
    }
    bool is_invalid = count != 0 && next_random(seed) % 8 == 0;
    if (is_wide) {
        wide[next_random(seed) % MOST] |= is_invalid ? INT_MIN : 0;
        memcpy(text, wide, sizeof wide);
        return (wcslen(wide) + 1) * sizeof *wide;
    }
    size_t length = wcstombs(text, wide, AMPLE);
    if (is_invalid) {
        ((char *)text)[next_random(seed) % length] = '\377';
    }
    return length + 1;
}

static size_t written_bytes(const unsigned char *buffer) {
    size_t bytes = AMPLE;
    while (bytes != 0 && buffer[bytes - 1] == UNTOUCHED) {
        bytes--;
    }
    return bytes;
}

static void try_one(uint64_t *seed, void *glibc) {
    struct trial trial = {next_random(seed) % 2, next_random(seed) % FORM_COUNT,
                          next_random(seed) % 40, next_random(seed) % 40};
    size_t unit = trial.widens ? sizeof(wchar_t) : 1;
    _Alignas(wchar_t) unsigned char text[AMPLE], model[AMPLE];
    size_t text_bytes = random_text(seed, !trial.widens, text);
    char *source = memcpy(block_of(text_bytes), text, text_bytes);
    const void *model_from = source;
    const void *from = source;
    size_t expected = run(glibc, trial, memset(model, UNTOUCHED, AMPLE), &model_from);
    size_t needed = written_bytes(model);

    size_t room = next_random(seed) % 2 ? needed : next_random(seed) % (needed + 9);
    char *block = block_of(room);
    size_t result = run(RTLD_DEFAULT, trial, block, &from);
    if (room >= needed) {
        REQUIRE_NO_VIOLATION();
        REQUIRE(result == expected && memcmp(block, model, needed) == 0);
        // Where in an invalid character glibc stops depends on the limit.
        REQUIRE(from == model_from ||
                (result == FAILED && labs((char *)from - (char *)model_from) < 4));
    } else {
        REQUIRE_OVERFLOW(names[trial.widens][trial.form], "write");
        REQUIRE(result != 0 && (result != FAILED || errno == EFAULT));
        size_t kept = result == FAILED ? 0 : result * unit;
        REQUIRE(memcmp(block, model, kept) == 0 && kept + 4 + unit > room);
        REQUIRE(room < unit || (kept + unit <= room && holds_only(block + kept, unit, 0)));
        REQUIRE(trial.widens || room == 0 || mbstowcs(NULL, block, 0) != FAILED);
    }
    free(block);
    free(source);
    REQUIRE_NO_VIOLATION();
}

static void use_utf8(void) {
    REQUIRE(setlocale(LC_ALL, "C.UTF-8") != NULL);
}

MOAT_SCENARIO(random_conversions_match_glibc_or_end_at_a_whole_character) {
    use_utf8();
    watch_violations();
    void *glibc = dlopen("libc.so.6", RTLD_NOW);
    uint64_t seed = 7;
    for (int round = 0; round < 20000; round++) {
        try_one(&seed, glibc);
    }
}

static char *unended_bytes(void) {
    return memcpy(block_of(3), "a\303\251", 3);
}

static wchar_t *unended_wide(void) {
    return wmemcpy(block_of(2 * sizeof(wchar_t)), L"a\xE9", 2);
}

SCENARIO(a_source_without_an_end_is_silent_if_the_call_stops_inside_it) {
    use_utf8();
    wchar_t wide[8];
    char bytes[8];
    const char *from = unended_bytes();
    REQUIRE_EQUAL(mbstowcs(wide, from, 2), 2);
    REQUIRE_EQUAL(wcstombs(bytes, unended_wide(), 2), 1);
    REQUIRE_EQUAL(wcstombs(bytes, unended_wide(), 3), 3);
    REQUIRE_EQUAL(mbsnrtowcs(NULL, &from, 3, 0, NULL), 2);
    // The hidden state holds half a character between a passing call and a cut one.
    REQUIRE_EQUAL(mbsnrtowcs(wide, &from, 2, 8, NULL), 1);
    wchar_t *last = block_of(sizeof *last);
    REQUIRE(mbsnrtowcs(last, &from, 1, 8, NULL) == 1 && *last == 0xE9);
}

MOAT_SCENARIO(a_source_ends_with_its_block) {
    use_utf8();
    watch_violations();
    wchar_t wide[8];
    char bytes[8];
    const char *from = unended_bytes();
    REQUIRE(mbsrtowcs(wide, &from, 8, NULL) == 2 && from == NULL && wcscmp(wide, L"a\xE9") == 0);
    REQUIRE_OVERFLOW("mbsrtowcs", "read");
    REQUIRE(wcstombs(bytes, unended_wide(), 8) == 3 && strcmp(bytes, "a\303\251") == 0);
    REQUIRE_OVERFLOW("wcstombs", "read");
    REQUIRE_EQUAL(mbstowcs(NULL, unended_bytes(), 0), 2);
    REQUIRE_OVERFLOW("mbstowcs", "read");
    REQUIRE(mbstowcs(wide, freed_block(), 8) == 0 && wide[0] == 0);
    REQUIRE_VIOLATION("use-after-free", "mbstowcs", "read", MOAT_ABORTED);
    REQUIRE(wcstombs(bytes, opaque_pointer(NULL), 8) == 0 && bytes[0] == 0);
    REQUIRE_VIOLATION("null-pointer", "wcstombs", "read", MOAT_ABORTED);
}

MOAT_SCENARIO(a_character_is_written_whole_or_not_at_all) {
    use_utf8();
    watch_violations();
    char *block = block_of(2);
    REQUIRE(wcrtomb(block, 0x20AC, NULL) == FAILED && errno == EFAULT);
    REQUIRE_OVERFLOW("wcrtomb", "write");
    REQUIRE_ERROR(wctomb(block, 0x20AC), EFAULT);
    REQUIRE_OVERFLOW("wctomb", "write");
    REQUIRE(holds_only(block, 2, UNTOUCHED));
    REQUIRE(wcrtomb(block, 0xE9, NULL) == 2 && memcmp(block, "\303\251", 2) == 0);
    REQUIRE_ERROR(wctomb(block, -2), EILSEQ);
    REQUIRE_NO_VIOLATION();
}

MOAT_SCENARIO(without_the_guard_conversions_leave_their_blocks) {
    use_utf8();
    set_options("check_libc=off,canary=off");
    REQUIRE_EQUAL(mbstowcs(block_of(sizeof(wchar_t)), "abc", 9), 3);
    REQUIRE_EQUAL(wcrtomb(block_of(2), 0x20AC, NULL), 3);
}
