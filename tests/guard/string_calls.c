// Seeded random calls of each function. The same call is made of glibc's own on a model: a copy of
// each operand's room, followed by zeros.
#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "string_reference.h"
#include "support/probes.h"
#include "support/violations.h"

enum { LONGEST = 700, MODEL_LENGTH = 3 * LONGEST, LARGE_SIZE = 200 * 1024 };
enum place { IN_BLOCK, IN_LARGE_BLOCK, IN_FREED_BLOCK, AT_NULL, IN_MAPPING, PLACE_COUNT };

struct operand {
    enum place place;
    char *block;
    char *pointer;
    size_t room; // in characters
    wchar_t model[MODEL_LENGTH];
};

static uint64_t seed = 1;
static const struct function *function;
static size_t width;
static size_t trial;

#define CHECK(condition) ((condition) ? (void)0 : fail_trial(__LINE__, #condition))

static void fail_trial(int line, const char *text) {
    fprintf(stderr, "%s, trial %zu\n", function->name, trial);
    fail_at(__FILE__, line, text);
}

static size_t below(size_t bound) {
    return next_random(&seed) % bound;
}

// So many are the same that comparisons and searches get far.
static wchar_t random_character(size_t rarity) {
    static const wchar_t rare[] = {0, 'A', 'b', ',', 0xE9};
    return below(rarity) == 0 ? rare[below(COUNT_OF(rare))] : 'a';
}

static void make_operand(struct operand *operand, size_t length, char *mapping) {
    operand->place = below(2) == 0 ? IN_BLOCK : (enum place)below(PLACE_COUNT);
    bool is_dead = operand->place == IN_FREED_BLOCK || operand->place == AT_NULL;
    operand->room = is_dead ? 0 : length;
    memset(operand->model, 0, sizeof operand->model);
    size_t rarity = 1 + below(2 * length + 1);
    for (size_t index = 0; index < operand->room; index++) {
        set_character(operand->model, index, width, random_character(rarity));
    }
    if (operand->room != 0 && below(2) == 0) {
        set_character(operand->model, operand->room - 1, width, 0);
    }

    size_t offset =
        (operand->place == IN_LARGE_BLOCK ? LARGE_SIZE : 0) + below(2) * below(9) * width;
    operand->block = malloc(offset + length * width);
    operand->pointer = operand->place == AT_NULL ? NULL : operand->block + offset;
    if (operand->place == IN_MAPPING) {
        operand->pointer = memcpy(mapping + offset, operand->model, sizeof operand->model);
        operand->room = MODEL_LENGTH;
    } else if (operand->place == IN_FREED_BLOCK) {
        operand->pointer = operand->block; // it is freed once the other is allocated
    } else if (operand->pointer != NULL) {
        memcpy(operand->pointer, operand->model, operand->room * width);
    }
}

// On both architectures, each of these arguments and results is one register.
static intptr_t call(void *routine, struct operands operands) {
    static locale_t locale;
    locale = locale != NULL ? locale : newlocale(LC_ALL_MASK, "C", NULL);
    void *rest = NULL;
    static const char letters[] = "abnmclkr";
    const uintptr_t meanings[] = {
        (uintptr_t)operands.a, (uintptr_t)operands.b, operands.n,   operands.m,
        (uintptr_t)operands.c, (uintptr_t)locale,     MODEL_LENGTH, (uintptr_t)&rest};
    uintptr_t values[4] = {0};
    for (size_t index = 0; function->arguments[index] != '\0'; index++) {
        values[index] = meanings[strchr(letters, function->arguments[index]) - letters];
    }
    intptr_t result = ((intptr_t (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t))routine)(
        values[0], values[1], values[2], values[3]);
    switch (function->result) {
    case 's':
        return ((int)result > 0) - ((int)result < 0);
    case 'p':
        return result == 0 && operands.a != NULL ? -1 : result - (intptr_t)operands.a;
    default:
        return function->result == 'z' ? result : 0;
    }
}

// Turns what happened to the model into what a blocked call must do, and gives its result.
static intptr_t cut_short(struct operand *a, struct touched touched, wchar_t wanted,
                          intptr_t result) {
    enum family family = function->family;
    if (family <= APPEND) {
        size_t end = a->room;
        if (family >= STRING_COPY && touched.a > a->room && a->room != 0) {
            set_character(a->model, --end, width, 0);
        }
        return result < (intptr_t)(end * width) ? result : (intptr_t)(end * width);
    }
    bool finds_end = wanted == 0 && (family == FIRST_SEARCH || family == LAST_SEARCH);
    return function->result == 'z' || family == SEARCH_OR_END || finds_end ? result : -1;
}

static void check_violation(struct seen seen, const struct operand *a, const struct operand *b,
                            struct touched touched) {
    CHECK(seen.count == 1 || seen.count == 2);
    CHECK(strcmp(seen.violation.function, reported_name(function)) == 0);
    bool is_a = seen.violation.address == a->pointer && touched.a > a->room;
    CHECK(is_a || (seen.violation.address == b->pointer && touched.b > b->room));
    if (a->pointer == b->pointer) {
        return;
    }
    enum place place = is_a ? a->place : b->place;
    const char *kind = place == IN_FREED_BLOCK ? "use-after-free" : "overflow";
    bool writes = is_a && function->family <= APPEND;
    bool is_grave = !writes && (place == IN_FREED_BLOCK || place == AT_NULL);
    CHECK(strcmp(seen.violation.kind, place == AT_NULL ? "null-pointer" : kind) == 0);
    CHECK(strcmp(seen.violation.access, writes ? "write" : "read") == 0);
    CHECK(seen.violation.action == (is_grave ? MOAT_ABORTED : MOAT_BLOCKED));
}

static size_t near(size_t length) {
    return below(2) == 0 ? length + below(2) : below(2 * length + 2);
}

// Returns whether the call was a violation.
static bool try_once(void *guarded, void *plain, char *mapping) {
    static struct operand a;
    static struct operand b;
    size_t length = below(4) == 0 ? below(LONGEST) : below(40);
    bool is_b_short = function->family >= MEMORY_SUBSTRING || function->family == APPEND;
    make_operand(&a, length, mapping);
    make_operand(&b, is_b_short ? below(6) : near(length) % LONGEST, mapping + 2 * sizeof a.model);
    a.block = a.place == IN_FREED_BLOCK ? (freed(a.block), NULL) : a.block;
    b.block = b.place == IN_FREED_BLOCK ? (freed(b.block), NULL) : b.block;

    struct operands model = {a.model, b.model, near(length), below(5), random_character(1)};
    struct touched touched = touched_by(function, model);
    if (function->family == TOKEN && width == 1 && a.room != 0 && *a.pointer == '\0') {
        touched.b = 0;
    }
    bool fits = touched.a <= a.room && touched.b <= b.room;
    bool is_skipped = function->family == TOKEN && a.place == AT_NULL; // that means "go on"
    if (!is_skipped) {
        bool changes = fits || function->family != TOKEN;
        intptr_t wanted = changes ? call(plain, model) : -1;
        wanted = fits ? wanted : cut_short(&a, touched, model.c, wanted);
        intptr_t result =
            call(guarded, (struct operands){a.pointer, b.pointer, model.n, model.m, model.c});
        struct seen seen = take_violations();
        if (fits) {
            CHECK(seen.count == 0);
        } else {
            check_violation(seen, &a, &b, touched);
        }
        bool is_null_either_way = a.pointer == NULL && wanted == -1 && result == 0;
        CHECK(!fits && function->result == 's' ? result != 0
                                               : result == wanted || is_null_either_way);
        CHECK(a.pointer == NULL || memcmp(a.pointer, a.model, a.room * width) == 0);
    }
    free(a.block);
    free(b.block);
    CHECK(take_violations().count == 0); // the canaries
    return !fits;
}

static void try_each_function(size_t trials) {
    watch_violations();
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    char *mapping = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(libc != NULL && mapping != MAP_FAILED);
    for (function = functions; function < functions + function_count; function++) {
        void *guarded = find_symbol(RTLD_DEFAULT, function->name);
        void *plain = find_symbol(libc, function->name);
        width = width_of(function);
        size_t violations = 0;
        for (trial = 0; trial < trials; trial++) {
            violations += try_once(guarded, plain, mapping);
        }
        CHECK(guarded != plain && violations > trials / 20 && violations < trials - trials / 20);
    }
    REQUIRE_EQUAL(moat_verify(), 0);
}

MOAT_SCENARIO(each_function_does_what_glibc_does_within_the_room) {
    set_options("canary=on");
    try_each_function(1500);
}

MOAT_SCENARIO(and_so_for_blocks_that_lie_against_guard_pages) {
    set_options("sample=1");
    try_each_function(150);
}
