// Takes all of a call's arguments into a table, checks them there, and prints from the table with
// sound stand-ins for the bad ones. The format stays the caller's, so glibc's own checks hold.
#include "guard/print.h"
#include "guard/print_format.h"
#include "guard/scoped.h"

enum { MAX_ARGUMENTS = 64 }; // so that the table takes under 2 KiB of stack

struct argument {
    uint8_t kind; // an enum print_kind: PRINTS_UNKNOWN if the format does not use it
    uint8_t word;
    uint8_t bad_kind; // PRINTS_STRING or PRINTS_COUNT, if it needs a stand-in
    uint8_t width;
};

struct table {
    struct printing *printing;
    const void *format;
    size_t count;
    struct argument arguments[MAX_ARGUMENTS];
    size_t rooms[MAX_ARGUMENTS]; // of the bad arguments, as they were reported
    // Laid out as arguments are on the stack, on both platforms. A long double takes two words
    // and may need a third for alignment, but only after an argument that takes one.
    _Alignas(long double) void *words[2 * MAX_ARGUMENTS];
};

// A list whose registers are used up, so that every argument comes from `words`.
static void start_list(va_list *list, void *words) {
#if defined(__x86_64__)
    enum { INTEGER_REGISTER_BYTES = 6 * 8, ALL_REGISTER_BYTES = 6 * 8 + 8 * 16 };
    (*list)->gp_offset = INTEGER_REGISTER_BYTES;
    (*list)->fp_offset = ALL_REGISTER_BYTES;
    (*list)->overflow_arg_area = words;
    (*list)->reg_save_area = NULL;
#else
    *list = (va_list){.__stack = words};
#endif
}

struct walk {
    struct cursor cursor;
    size_t taken;
    bool has_positions;
};

static void settle(struct walk *walk, size_t *position) {
    if (*position == NEXT_ARGUMENT) {
        *position = ++walk->taken;
    } else if (*position != NO_ARGUMENT) {
        walk->has_positions = true;
    }
}

// Gives the next conversion, with a position for each of its arguments.
static bool step(struct walk *walk, struct print_conversion *conversion) {
    if (!skip_to_conversion(&walk->cursor)) {
        return false;
    }
    *conversion = read_print_conversion(&walk->cursor);
    if (conversion->kind == PRINTS_NO_ARGUMENT && conversion->position == NEXT_ARGUMENT) {
        conversion->position = NO_ARGUMENT;
    }
    settle(walk, &conversion->width_position);
    settle(walk, &conversion->precision_position);
    settle(walk, &conversion->position);
    return true;
}

static bool declare(struct table *table, size_t position, enum print_kind kind) {
    if (position == NO_ARGUMENT) {
        return true;
    }
    if (position > MAX_ARGUMENTS || kind == PRINTS_NO_ARGUMENT) {
        return false;
    }
    struct argument *argument = &table->arguments[position - 1];
    kind = kind == PRINTS_STRING || kind == PRINTS_COUNT ? PRINTS_WORD : kind;
    bool agrees = argument->kind == PRINTS_UNKNOWN || argument->kind == kind;
    argument->kind = (uint8_t)kind;
    table->count = max_size(table->count, position);
    return agrees;
}

// False unless the type of every argument is certain.
static bool find_kinds(struct table *table) {
    struct walk walk = {.cursor = {table->format, table->printing->width, 0}};
    for (struct print_conversion conversion; step(&walk, &conversion);) {
        if (conversion.kind == PRINTS_UNKNOWN ||
            !declare(table, conversion.width_position, PRINTS_WORD) ||
            !declare(table, conversion.precision_position, PRINTS_WORD) ||
            !declare(table, conversion.position, conversion.kind)) {
            return false;
        }
    }
    return !walk.has_positions || walk.taken == 0;
}

// An argument that the format skips is an integer to glibc too.
static void take_arguments(struct table *table, va_list arguments) {
    va_list rest;
    va_copy(rest, arguments);
    size_t word = 0;
    for (size_t index = 0; index < table->count; index++) {
        struct argument *argument = &table->arguments[index];
        argument->word = (uint8_t)word;
        if (argument->kind == PRINTS_LONG_DOUBLE) {
            long double value = va_arg(rest, long double);
            word = round_up(word, 2);
            __builtin_memcpy(&table->words[word], &value, sizeof value);
            word += 2;
        } else if (argument->kind == PRINTS_DOUBLE) {
            double value = va_arg(rest, double);
            __builtin_memcpy(&table->words[word++], &value, sizeof value);
        } else {
            table->words[word++] = va_arg(rest, void *);
        }
    }
    va_end(rest);
}

static void **word_at(struct table *table, size_t index) {
    return &table->words[table->arguments[index].word];
}

// Returns the bytes that a stand-in needs, if one is needed.
static size_t check_argument(struct table *table, struct print_conversion conversion) {
    size_t index = conversion.position - 1;
    struct argument *argument = &table->arguments[index];
    const void *pointer = *word_at(table, index);
    size_t room = room_for(pointer);
    if (conversion.precision_position != NO_ARGUMENT) {
        void *precision = *word_at(table, conversion.precision_position - 1);
        conversion.precision = precision_from((int)(intptr_t)precision);
    }
    bool is_count = conversion.kind == PRINTS_COUNT;
    if (argument->bad_kind != PRINTS_UNKNOWN ||
        (is_count ? room >= conversion.size
                  : string_is_sound(table->printing, pointer, conversion.width, room,
                                    conversion.precision))) {
        return 0;
    }
    if (is_count) {
        report_overreach(table->printing->call, USE_WRITE, pointer, conversion.size);
    } else {
        report_runaway(table->printing->call, USE_READ, pointer, one_past(room, conversion.width));
    }
    argument->bad_kind = (uint8_t)conversion.kind;
    argument->width = is_count ? NARROW : (uint8_t)conversion.width;
    table->rooms[index] = room;
    return terminated_bytes(room);
}

static int print_with_stand_ins(void *scratch, void *context) {
    struct table *table = context;
    void *originals[MAX_ARGUMENTS] = {0};
    for (size_t index = 0; index < table->count; index++) {
        if (table->arguments[index].bad_kind != PRINTS_UNKNOWN) {
            originals[index] = *word_at(table, index);
            *word_at(table, index) = copy_terminated(
                scratch, originals[index], table->arguments[index].width, table->rooms[index]);
            scratch = (char *)scratch + terminated_bytes(table->rooms[index]);
        }
    }
    va_list list;
    start_list(&list, table->words);
    int result = table->printing->print(table->printing, table->format, list);
    for (size_t index = 0; index < table->count; index++) {
        if (table->arguments[index].bad_kind == PRINTS_COUNT) {
            ROUTINE(memmove)(originals[index], *word_at(table, index), table->rooms[index]);
        }
    }
    return result;
}

// Reports each bad argument. Returns the bytes that all stand-ins need.
static size_t check_arguments(struct table *table) {
    size_t bytes = 0;
    struct walk walk = {.cursor = {table->format, table->printing->width, 0}};
    for (struct print_conversion conversion; step(&walk, &conversion);) {
        if (conversion.kind == PRINTS_STRING || conversion.kind == PRINTS_COUNT) {
            bytes += check_argument(table, conversion);
        }
    }
    return bytes;
}

int print_by_table(struct printing *printing, const void *format, va_list arguments) {
    struct table table;
    table.printing = printing;
    table.format = format;
    table.count = 0;
    ROUTINE(memset)(table.arguments, 0, sizeof table.arguments);
    printing->is_unchecked = !find_kinds(&table);
    if (!printing->is_unchecked) {
        take_arguments(&table, arguments);
        size_t bytes = check_arguments(&table);
        if (bytes != 0) {
            return with_scratch(bytes, print_with_stand_ins, &table);
        }
    }
    return printing->print(printing, format, arguments);
}
