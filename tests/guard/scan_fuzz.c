// Seeded random formats and inputs, scanned through the guard and by glibc itself. glibc gets
// targets of ample size, and what it stores there says which of the guard's would have overflowed.
#include <stdint.h>
#include <unistd.h>

#include "stream_fixtures.h"

enum { ROUNDS = 12000, TARGETS = 6, AMPLE = 256, UNTOUCHED = '#', TEXT_SIZE = 128 };

static uint64_t seed = 1;
#define PICK(choices) (choices)[next_random(&seed) % COUNT_OF(choices)]

typedef int scanner(const void *source, const void *format, ...);

struct outcome {
    int result;
    int error;
    wint_t next; // in the stream
    bool is_at_end;
};

static void make_format(char *format, bool is_positional) {
    static const char *const texts[] = {"", "", "", " ", " ", " ", ",", "%%", "a", "é"};
    static const char *const fields[] = {"", "", "", "", "1", "3", "20", "'", "0", "*", "*2"};
    static const char *const letters[] = {
        "s", "s", "s",   "s",  "ls", "S",  "[a-c1]", "[^,]", "[]a]", "l[^ ]", "[^] ]", "c", "lc",
        "d", "i", "hhx", "lu", "f",  "lg", "n",      "hn",   "ln",   "p",     "hs",    "zs"};
    size_t position = 0;
    for (size_t count = 1 + next_random(&seed) % TARGETS; count != 0; count--) {
        const char *field = PICK(fields);
        bool has_position = is_positional && field[0] != '*';
        position += has_position;
        format += sprintf(format, has_position ? "%s%%%zu$" : "%s%%", PICK(texts),
                          TARGETS + 1 - position);
        format += sprintf(format, "%s%s", field, PICK(letters));
    }
    sprintf(format, "%s", PICK(texts));
}

static void make_input(char *input) {
    static const char *const parts[] = {" ",  " ",    " ",   "\n", ",", "a", "abc", "12",
                                        "-7", "0x1f", "1e3", "1.", "%", "]", "é",   "nan"};
    *input = '\0';
    for (size_t count = next_random(&seed) % 14; count != 0; count--) {
        input += sprintf(input, "%s", PICK(parts));
    }
}

static struct outcome scan(scanner *function, const char *name, const char *input,
                           const char *format, char **targets) {
    wchar_t wide_input[TEXT_SIZE];
    wchar_t wide_format[TEXT_SIZE];
    mbstowcs(wide_input, input, TEXT_SIZE);
    mbstowcs(wide_format, format, TEXT_SIZE);
    bool is_wide = name[1] == 'w';
    FILE *stream = name[0] == 'f' ? stream_of(input) : NULL;
    const void *text = is_wide ? (const void *)wide_input : input;
    struct outcome outcome = {0};
    errno = 0;
    outcome.result =
        function(stream != NULL ? stream : text, is_wide ? (const void *)wide_format : format,
                 targets[0], targets[1], targets[2], targets[3], targets[4], targets[5]);
    outcome.error = errno;
    if (stream != NULL) {
        outcome.is_at_end = feof(stream);
        outcome.next = is_wide ? getwc(stream) : (wint_t)getc(stream);
        fclose(stream);
    }
    return outcome;
}

static size_t stored_bytes(const char *target) {
    size_t size = AMPLE;
    while (size != 0 && target[size - 1] == UNTOUCHED) {
        size--;
    }
    return size;
}

// Each target fits exactly, but one may be up to `shortfall` too small. Returns whether one was.
static bool compare(const char *name, const char *input, const char *format, size_t shortfall) {
    _Alignas(max_align_t) char ample[TARGETS][AMPLE];
    char *targets[TARGETS];
    memset(ample, UNTOUCHED, sizeof ample);
    for (size_t index = 0; index < TARGETS; index++) {
        targets[index] = ample[index];
    }
    struct outcome wanted = scan((void *)glibc_function(name), name, input, format, targets);

    bool is_cut = false;
    size_t sizes[TARGETS];
    for (size_t index = 0; index < TARGETS; index++) {
        sizes[index] = stored_bytes(ample[index]);
        if (!is_cut && shortfall != 0 && sizes[index] >= shortfall + sizeof(wchar_t)) {
            sizes[index] -= shortfall;
            is_cut = true;
        }
        targets[index] = block_of(sizes[index]);
    }
    struct outcome found = scan((void *)function_named(name), name, input, format, targets);
    bool agrees = found.result == wanted.result && found.error == wanted.error &&
                  found.next == wanted.next && found.is_at_end == wanted.is_at_end &&
                  take_violations().count == is_cut;
    size_t differing = 0;
    for (size_t index = 0; index < TARGETS; index++) {
        // Where glibc encodes a string it stores a second terminator, which nobody may count on.
        size_t size = sizes[index] - (name[1] == 'w' && sizes[index] > 1 &&
                                      ample[index][sizes[index] - 1] == '\0');
        differing += memcmp(targets[index], ample[index], size) != 0;
        free(targets[index]); // which checks the canary
    }
    if (!agrees || differing > is_cut || take_violations().count != 0) {
        fprintf(stderr, "%s(\"%s\", \"%s\"): %d, not %d\n", name, input, format, found.result,
                wanted.result);
        fail_at(__FILE__, __LINE__, "the guard and glibc differ");
    }
    return is_cut;
}

static size_t compare_many(size_t shortfall) {
    static const char *const names[] = {"sscanf", "fscanf", "swscanf", "fwscanf"};
    use_utf8();
    watch_violations();
    size_t cut = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        char format[TEXT_SIZE];
        char input[TEXT_SIZE];
        make_format(format, round % 3 == 0);
        make_input(input);
        cut += compare(PICK(names), input, format, shortfall);
    }
    return cut;
}

MOAT_SCENARIO(exact_fits_give_what_glibc_gives) {
    REQUIRE_EQUAL(compare_many(0), 0);
}

MOAT_SCENARIO(a_target_that_is_too_small_changes_no_other) {
    REQUIRE_AT_LEAST(compare_many(2), ROUNDS / 20);
}
