// The formats of printf and scanf, narrow and wide. Neither reader may pass the terminator.
#include <stdlib.h>
#include <wchar.h>

#include "guard/print_format.h"
#include "guard/scan_format.h"

uint64_t registered_letters[2];

enum { MOST_TARGETS = 8 };

static void read_as_printf(struct cursor cursor) {
    while (skip_to_conversion(&cursor) && read_print_conversion(&cursor).kind != PRINTS_UNKNOWN) {
    }
}

static void read_as_scanf(struct cursor cursor, int dialect, ...) {
    struct scan_walk walk = {.cursor = cursor, .dialect = (enum dialect)dialect};
    struct scan_conversion conversion;
    va_start(walk.arguments, dialect);
    for (int count = 0; count < MOST_TARGETS && next_scan_conversion(&walk, &conversion) &&
                        conversion.kind != SCANS_UNKNOWN;
         count++) {
        if (conversion.percent >= conversion.letter || conversion.letter >= walk.cursor.index) {
            abort();
        }
    }
    va_end(walk.arguments);
}

// With a position, the reader takes as many arguments as the format says, as glibc does.
static bool has_position(const uint8_t *bytes, size_t length) {
    return memchr(bytes, '$', length) != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    enum width width = length % 2 != 0 ? WIDE : NARROW;
    void *text = calloc(length + 1, width);
    for (size_t index = 0; index < length; index++) {
        set_character(text, width, index, bytes[index]);
    }
    struct cursor cursor = {text, width, 0};
    read_as_printf(cursor);
    if (!has_position(bytes, length)) {
        read_as_scanf(cursor, (int)(length % 3), text, text, text, text, text, text, text, text);
    }
    free(text);
    return 0;
}
