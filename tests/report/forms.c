// The two forms, of made-up violations with made-up symbols, for check_forms.py.
//
// usage: forms text|json [random]
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "os/random.h"
#include "report/report.h"
#include "stack/image.h"
#include "stack/symbols.h"

static struct image program = {"/srv/server", 4, {0xAB, 0x01, 0x02, 0xCD}};
static struct image stripped = {"/lib/libold.so", 0, {0}};
static const struct stack sample_stack = {3, {{&program, 0x1234}, {&stripped, 0x99}, {NULL, 0x7F}}};

static bool is_random;
static uint64_t seed = 1;

// Heap blocks of the exact size, for AddressSanitizer.
static char *random_string(size_t longest) {
    static const char *const pieces[] = {"\"",   "\\",       "\n",           "\nmoat: ",
                                         "\x1b", "\xc2\x9b", "\xe2\x82\xac", "\xf0\x9f\x98\x80",
                                         "\xff", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80"};
    size_t length = random_below(&seed, 1 + (longest >> random_below(&seed, 8)));
    char *string = calloc(length + 1, 1);
    for (size_t index = 0; index < length;) {
        const char *piece = random_below(&seed, 2) ? pieces[random_below(&seed, COUNT_OF(pieces))]
                                                   : (char[]){(char)random_below(&seed, 256), 0};
        while (*piece != '\0' && index < length) {
            string[index++] = *piece++;
        }
    }
    return string;
}

void symbols_visit(struct frame frame, source_visitor *visit, void *context) {
    if (is_random) {
        for (size_t count = 1 + random_below(&seed, 3); count != 0; count--) {
            char *name = random_string(1500);
            visit(&(struct source){name, name, 1}, context);
            free(name);
        }
    } else if (frame.image == &program) {
        visit(&(struct source){"parse_header", "src/request.c", 118}, context);
        visit(&(struct source){"serve", "src/main.c", 40}, context);
    } else {
        visit(&(struct source){0}, context);
    }
}

void stack_recall(struct stack *stack, stack_id id) {
    *stack = sample_stack;
    stack->depth = id;
}

struct loaded_image *image_around(uintptr_t address) {
    static struct loaded_image loaded;
    return address % 2 == 0 ? &loaded : NULL;
}

const struct image *image_with_path(struct loaded_image *loaded) {
    return loaded != NULL ? &program : NULL;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    (void)clock;
    *time = (struct timespec){1709251199, 5000000}; // the last second of a leap day
    return 0;
}

long __wrap_syscall(long number, ...) {
    (void)number;
    return 4242; // the process id
}

static void print(struct report report, bool as_json, enum detail detail, size_t capacity) {
    struct text sentence = text_in(report.sentence, sizeof report.sentence);
    add_sentence(&sentence, &report.violation);
    struct text text = text_in(malloc(capacity), capacity);
    (as_json ? add_json_report : add_text_report)(&text, &report, detail);
    fputs(text.bytes, stdout);
    free(text.bytes);
}

#define AT(offset) ((const char *)(0x5000 + (offset)))
#define LIVE .block = {AT(0), 64}
#define FREED .block = {AT(0), SIZE_UNKNOWN, .is_freed = true}
#define READ(count) .call = {"memcpy"}, .access = ACCESS_READ, .accessed = (count)
#define WRITE(count) .call = {"strcpy"}, .access = ACCESS_WRITE, .accessed = (count)
#define FREE(offset) .call = {"free"}, .pointer = AT(offset)

static void print_sentences(void) {
    const struct violation violations[] = {
        {FREED_TWICE, FREE(0), FREED},
        {FREED_INTERIOR, FREE(16), LIVE},
        {FREED_UNUSED, FREE(0)},
        {FREED_FOREIGN, FREE(0)},
        {FREED_PROTECTED, FREE(0), .block = {AT(0), 1, .heap = "keys"}},
        {WRONG_SIZE, FREE(0), LIVE, .claimed_size = 32},
        {WRONG_FAMILY, FREE(0), LIVE, .made_by = "operator new"},
        {BROKEN_CANARY, FREE(0), LIVE},
        {BROKEN_POISON, .call = {"malloc"}, .pointer = AT(8), FREED},
        {BROKEN_RECORDS, .call = {"moat_verify"}, .pointer = AT(0)},
        {OUTSIDE_BLOCK, WRITE(71), .pointer = AT(8), LIVE},
        {OUTSIDE_BLOCK, WRITE(1), .pointer = AT(64), LIVE},
        {OUTSIDE_BLOCK, WRITE(4), .pointer = AT(70), LIVE},
        {OUTSIDE_BLOCK, WRITE(16), .pointer = AT(-8), LIVE},
        {OUTSIDE_BLOCK, WRITE(0), .pointer = AT(0), LIVE},
        {OUTSIDE_BLOCK, WRITE(4), .pointer = AT(0)},
        {OUTSIDE_BLOCK, READ(65), .is_at_least = true, .pointer = AT(0), LIVE},
        {FREED_MEMORY, READ(8), .pointer = AT(0), FREED},
        {FREED_MEMORY, WRITE(8), .pointer = AT(8), .block = {AT(0), 64, true, .heap = "keys"}},
        {FREED_MEMORY, READ(0), .pointer = AT(0)},
        {NULL_POINTER, READ(8)},
        {NULL_POINTER, WRITE(8), .pointer = (void *)16},
        {PAST_COMPILED_SIZE, WRITE(20), .claimed_size = 16},
    };
    for (size_t index = 0; index < COUNT_OF(violations); index++) {
        char buffer[SENTENCE_BYTES];
        struct text text = text_in(buffer, sizeof buffer);
        add_sentence(&text, &violations[index]);
        printf("%s: %s\n", kind_name(violations[index].mistake), buffer);
    }
}

static void print_samples(bool as_json) {
    struct report report = {{OUTSIDE_BLOCK, WRITE(71), .pointer = AT(0), LIVE},
                            .id = 0xC0FFEE,
                            .count = 1,
                            .thread = 4243,
                            .stack = sample_stack};
    print(report, as_json, DETAIL_FULL, 64 * KIB);

    const struct fault_register registers[] = {{"rip", 0x1234}, {"r8", 0}};
    const uint8_t bytes[] = "0123456789abcdefg";
    struct fault fault = {SIGSEGV,
                          NULL,
                          "heap",
                          "a read of a \"freed\" block",
                          registers,
                          2,
                          {0x1234, bytes, 3},
                          {0x5000, bytes, 17}};
    report.violation =
        (struct violation){FREED_MEMORY, .pointer = AT(8), .access = ACCESS_READ,
                           .block = {AT(0), 64, true, 2, 1, .heap = "keys"}, .fault = &fault};
    report.action = MOAT_ABORTED;
    report.recovered = true;
    report.count = 7;
    print(report, as_json, DETAIL_FULL, 64 * KIB);
}

static void print_random(bool as_json) {
    static const uint8_t bytes[4096];
    struct fault_register registers[36];
    for (size_t index = 0; index < COUNT_OF(registers); index++) {
        registers[index] = (struct fault_register){"pstate", UINTPTR_MAX};
    }
    char *name = random_string(3000);
    program.path = program_invocation_short_name = name;
    struct fault fault = {SIGBUS,         NULL,
                          "heap",         name,
                          registers,      COUNT_OF(registers),
                          {1, bytes, 32}, {UINTPTR_MAX / 2, bytes, random_below(&seed, 4096)}};
    struct report report = {{(enum mistake)random_below(&seed, OTHER_FAULT), WRITE(SIZE_MAX),
                             .pointer = AT(-1), .block = {AT(0), 1, false, 3, 3}, .made_by = "new",
                             .fault = random_below(&seed, 2) ? &fault : NULL},
                            .recovered = true,
                            .count = UINT64_MAX,
                            .untracked = UINT64_MAX,
                            .stack.depth = 1 + random_below(&seed, STACK_DEPTH)};
    snprintf(report.violation.block.heap, HEAP_NAME_BYTES, "%s", name);
    for (size_t index = 0; index < STACK_DEPTH; index++) {
        report.stack.frames[index] = sample_stack.frames[index % 3];
    }
    print(report, as_json, DETAIL_BRIEF, BRIEF_BYTES);
    print(report, as_json, DETAIL_FULL, 7 * KIB + random_below(&seed, 16 * KIB));
    free(name);
}

int main(int count, char **arguments) {
    bool as_json = count > 1 && strcmp(arguments[1], "json") == 0;
    is_random = count > 2;
    program_invocation_short_name = "server";
    for (int time = 0; is_random && time < 200; time++) {
        print_random(as_json);
    }
    if (!is_random) {
        print_samples(as_json);
    }
    if (!is_random && !as_json) {
        print_sentences();
    }
    return 0;
}
