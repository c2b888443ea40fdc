#include "guard/scan_format.h"

struct length {
    size_t integer_size; // 0 if the modifier makes no sense
    bool is_long;        // a double, or wide characters
    bool is_long_double;
    bool allocates;
};

static bool is_gnu_allocation(const struct scan_walk *walk) {
    const struct cursor *cursor = &walk->cursor;
    if (walk->dialect != DIALECT_GNU || current(cursor) != 'a') {
        return false;
    }
    wchar_t next = character_at(cursor->text, cursor->index + 1, cursor->width);
    return next == 's' || next == 'S' || next == '[';
}

// C23's "w32" and "wf32". An older glibc fails at them, and stores nothing.
static struct length read_bit_count(struct cursor *cursor) {
    bool is_fast = skip_if(cursor, 'f');
    size_t bits = read_number(cursor);
    if (bits < CHAR_BIT || bits > CHAR_BIT * sizeof(long) || !is_power_of_two(bits)) {
        return (struct length){0};
    }
    size_t size = is_fast && bits != CHAR_BIT ? sizeof(long) : bits / CHAR_BIT;
    return (struct length){.integer_size = size, .is_long = size == sizeof(long)};
}

static struct length read_length(struct scan_walk *walk) {
    struct cursor *cursor = &walk->cursor;
    struct length length = {.integer_size = sizeof(int)};
    if (skip_if(cursor, 'w')) {
        return read_bit_count(cursor);
    }
    if (is_gnu_allocation(walk)) {
        length.allocates = skip_if(cursor, 'a');
    } else if (skip_if(cursor, 'm')) {
        length.allocates = true;
        length.is_long = skip_if(cursor, 'l');
    } else if (skip_if(cursor, 'h')) {
        length.integer_size = skip_if(cursor, 'h') ? sizeof(char) : sizeof(short);
    } else if (skip_if(cursor, 'l')) {
        length.is_long = true;
        length.is_long_double = skip_if(cursor, 'l');
    } else {
        length.is_long_double = skip_if(cursor, 'L') || skip_if(cursor, 'q');
        length.is_long = length.is_long_double || skip_if(cursor, 'z') || skip_if(cursor, 'j') ||
                         skip_if(cursor, 't');
    }
    length.integer_size = length.is_long ? sizeof(long) : length.integer_size;
    return length;
}

// A ']' at the start is a member.
static enum scan_kind skip_set(struct cursor *cursor) {
    skip_if(cursor, '^');
    skip_if(cursor, ']');
    for (; current(cursor) != '\0'; cursor->index++) {
        if (skip_if(cursor, ']')) {
            return SCANS_SET;
        }
    }
    return SCANS_UNKNOWN;
}

static void read_letter(struct cursor *cursor, struct length length,
                        struct scan_conversion *conversion) {
    unsigned letter = current(cursor);
    cursor->index++;
    conversion->size = length.is_long || letter == 'C' || letter == 'S' ? WIDE : NARROW;
    // clang-format off
    switch (letter) {
    case 'd': case 'i': case 'u': case 'o': case 'x': case 'X': case 'b': case 'p': case 'n':
        conversion->kind = letter == 'n' ? SCANS_COUNT : SCANS_NUMBER;
        conversion->size = letter == 'p' ? sizeof(void *) : length.integer_size;
        break;
    case 'a': case 'A': case 'e': case 'E': case 'f': case 'F': case 'g': case 'G':
        conversion->kind = SCANS_NUMBER;
        conversion->size = length.is_long ? sizeof(double) : sizeof(float);
        conversion->size = length.is_long_double ? sizeof(long double) : conversion->size;
        break;
    case 'c': case 'C':
        conversion->kind = SCANS_CHARACTERS;
        conversion->limit = conversion->limit == UNLIMITED ? 1 : conversion->limit;
        break;
    case 's': case 'S':
        conversion->kind = SCANS_WORD;
        break;
    case '[':
        conversion->kind = skip_set(cursor);
        break;
    default:
        conversion->kind = letter == '%' ? SCANS_PERCENT : SCANS_UNKNOWN;
    }
    // clang-format on
}

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized): the walk's owner has started the list
// glibc counts a position from the first argument that has not been taken in order.
static void *take_target(struct scan_walk *walk, size_t position) {
    if (position == 0) {
        return va_arg(walk->arguments, void *);
    }
    va_list rest;
    va_copy(rest, walk->arguments);
    void *target = NULL;
    for (; position != 0; position--) {
        target = va_arg(rest, void *);
    }
    va_end(rest);
    return target;
}
// NOLINTEND(clang-analyzer-valist.Uninitialized)

bool next_scan_conversion(struct scan_walk *walk, struct scan_conversion *conversion) {
    struct cursor *cursor = &walk->cursor;
    if (!skip_to_conversion(cursor)) {
        return false;
    }
    *conversion = (struct scan_conversion){.percent = cursor->index - 1};
    size_t position = read_position(cursor);
    conversion->flags = cursor->index;
    for (; current(cursor) == '*' || current(cursor) == '\'' || current(cursor) == 'I';
         cursor->index++) {
        conversion->is_suppressed |= current(cursor) == '*';
    }
    size_t limit = read_number(cursor);
    conversion->limit = limit == 0 || limit == HUGE_NUMBER ? UNLIMITED : limit;
    conversion->length = cursor->index;
    struct length length = read_length(walk);
    conversion->letter = cursor->index;
    read_letter(cursor, length, conversion);
    if (length.integer_size == 0 || position > NL_ARGMAX) {
        conversion->kind = SCANS_UNKNOWN;
    } else if (length.allocates && scans_text(conversion)) {
        conversion->kind = SCANS_ALLOCATED;
        conversion->size = sizeof(void *);
    }
    conversion->is_suppressed |= conversion->kind <= SCANS_PERCENT;
    conversion->target = conversion->is_suppressed ? NULL : take_target(walk, position);
    return true;
}
