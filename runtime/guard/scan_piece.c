#include "guard/scan_piece.h"

#include "guard/stream.h"

#include <ctype.h>
#include <wctype.h>

static void add_character(struct pieces *pieces, unsigned character) {
    set_character(pieces->text, pieces->scanning->width, pieces->length++, character);
}

void piece_add_format(struct pieces *pieces, size_t start, size_t end) {
    for (; start < end; start++) {
        add_character(pieces, (unsigned)character_at(pieces->scanning->format, start,
                                                     pieces->scanning->width));
    }
}

void piece_add(struct pieces *pieces, const char *ascii) {
    for (; *ascii != '\0'; ascii++) {
        add_character(pieces, (unsigned char)*ascii);
    }
}

void piece_add_width(struct pieces *pieces, size_t limit) {
    if (limit == UNLIMITED) {
        return;
    }
    char digits[sizeof "2147483647"] = "";
    char *first = &digits[sizeof digits - 1];
    for (limit = min_size(limit, INT_MAX); limit != 0; limit /= 10) {
        *--first = (char)('0' + limit % 10);
    }
    piece_add(pieces, first);
}

static const void *rest_of_source(const struct pieces *pieces) {
    const struct scanning *scanning = pieces->scanning;
    return (const char *)scanning->source +
           (scanning->is_stream ? 0 : pieces->consumed * scanning->width);
}

static int scan_with(const struct pieces *pieces, ...) {
    va_list arguments;
    va_start(arguments, pieces);
    int result = pieces->scanning->scan(rest_of_source(pieces), pieces->text, arguments);
    va_end(arguments);
    return result;
}

// Only a piece that matched reaches the "%n" at its end.
enum piece_result piece_scan(struct pieces *pieces, bool assigns, void *target) {
    piece_add(pieces, "%ln");
    add_character(pieces, '\0');
    pieces->length = 0;
    long consumed = LONG_MIN;
    int result = assigns ? scan_with(pieces, target, &consumed) : scan_with(pieces, &consumed);
    if (consumed == LONG_MIN) {
        return result == EOF ? PIECE_INPUT_ENDED : PIECE_MISMATCHED;
    }
    pieces->consumed += (size_t)consumed;
    return PIECE_MATCHED;
}

bool word_goes_on(const struct pieces *pieces) {
    enum width width = pieces->scanning->width;
    bool is_stream = pieces->scanning->is_stream;
    wint_t next = is_stream ? peek_stream((FILE *)pieces->scanning->source, width)
                            : (wint_t)character_at(rest_of_source(pieces), 0, width);
    return next != (is_stream ? WEOF : '\0') &&
           !(width == WIDE ? iswspace(next) : isspace((int)next));
}
