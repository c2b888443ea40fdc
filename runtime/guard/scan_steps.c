// A width would keep a conversion inside its block, but the rest of the word would then feed the
// next conversion. So glibc gets one conversion at a time, and what does not fit is skipped.
#include "guard/scan_piece.h"
#include "guard/scoped.h"
#include "guard/stream.h"

struct steps {
    struct pieces pieces;
    struct scan_walk walk;
    int assigned;
    enum piece_result result; // the call goes on while this is PIECE_MATCHED
    bool is_over;

    struct scan_conversion conversion;
    size_t room;
    size_t wanted; // bytes, if the conversion did not fit
};

static enum piece_result scan_as_written(struct steps *steps, const char *start, bool assigns,
                                         void *target) {
    piece_add(&steps->pieces, start);
    piece_add_format(&steps->pieces, steps->conversion.flags, steps->walk.cursor.index);
    return piece_scan(&steps->pieces, assigns, target);
}

// Scans up to `limit` characters of a text, and returns how many of the source's that took.
static size_t scan_part(struct steps *steps, void *target, size_t limit, bool stages_wide) {
    size_t before = steps->pieces.consumed;
    const struct scan_conversion *conversion = &steps->conversion;
    piece_add(&steps->pieces, target != NULL ? "%" : "%*");
    piece_add_width(&steps->pieces, limit);
    piece_add(&steps->pieces, stages_wide ? "l" : "");
    piece_add_format(&steps->pieces, stages_wide ? conversion->letter : conversion->length,
                     steps->walk.cursor.index);
    steps->result = piece_scan(&steps->pieces, target != NULL, target);
    return steps->pieces.consumed - before;
}

// Returns how many characters it skipped.
static size_t skip_part(struct steps *steps, size_t limit) {
    bool decodes = steps->conversion.size > steps->pieces.scanning->width;
    if (steps->conversion.kind != SCANS_SET || !decodes || limit == UNLIMITED) {
        return scan_part(steps, NULL, limit, false);
    }
    // glibc counts a suppressed set's width in bytes, and could stop inside a character.
    size_t count = 0;
    for (wchar_t ignored[2]; count < limit && scan_part(steps, ignored, 1, false) != 0;) {
        count++;
    }
    steps->result = count != 0 ? PIECE_MATCHED : steps->result;
    return count;
}

// Skips what is left of a text that has matched `taken` characters. There may be nothing.
static size_t skip_rest(struct steps *steps, size_t taken) {
    size_t limit = steps->conversion.limit;
    if (limit == taken || (steps->conversion.kind == SCANS_WORD && !word_goes_on(&steps->pieces))) {
        return 0;
    }
    size_t count = skip_part(steps, limit == UNLIMITED ? limit : limit - taken);
    steps->result = PIECE_MATCHED;
    return count;
}

static size_t terminators_of(const struct steps *steps) {
    return steps->conversion.kind == SCANS_CHARACTERS ? 0 : 1;
}

static void scan_text(struct steps *steps) {
    void *target = steps->conversion.target;
    enum width width = steps->conversion.size == WIDE ? WIDE : NARROW;
    size_t capacity = excess_over(characters_in(steps->room, width), terminators_of(steps));
    size_t excess = 0;
    if (capacity == 0) { // a width of 0 is none
        excess = skip_part(steps, steps->conversion.limit);
        if (excess != 0 && steps->room >= width) {
            end_string_at(target, 0, width);
        }
    } else if (scan_part(steps, target, capacity, false) >= capacity) {
        excess = skip_rest(steps, capacity);
    }
    steps->wanted = excess != 0 ? (capacity + excess + terminators_of(steps)) * width : 0;
}

// In wscanf a width counts characters and not their bytes, so they are encoded here.
static int scan_and_encode(void *scratch, void *context) {
    struct steps *steps = context;
    const wchar_t *staged = scratch;
    char *target = steps->conversion.target;
    size_t capacity = min_size(steps->room, steps->conversion.limit);
    size_t taken = scan_part(steps, scratch, capacity, true);
    size_t stored = 0;
    size_t wanted = terminators_of(steps);
    mbstate_t state = {0};
    for (size_t index = 0; index < taken; index++) {
        char bytes[MB_LEN_MAX];
        size_t count = NEXT(wcrtomb)(bytes, staged[index], &state);
        if (count == (size_t)-1) {
            steps->result = PIECE_MISMATCHED;
            break;
        }
        wanted += count;
        if (wanted <= steps->room) {
            ROUTINE(memmove)(target + stored, bytes, count);
            stored += count;
        }
    }
    if (steps->result == PIECE_MATCHED) {
        ROUTINE(memset)(target + stored, 0, terminators_of(steps));
        wanted += taken == capacity ? skip_rest(steps, taken) : 0;
        steps->wanted = wanted > steps->room ? wanted : 0;
    }
    return 0;
}

// Both platforms are little-endian, so a small number survives in the part that fits.
static void store_part(struct steps *steps, const void *value) {
    size_t size = steps->conversion.size;
    ROUTINE(memmove)(steps->conversion.target, value, min_size(size, steps->room));
    steps->wanted = size > steps->room ? size : 0;
}

static void scan_with_little_room(struct steps *steps) {
    enum scan_kind kind = steps->conversion.kind;
    if (kind == SCANS_NUMBER) {
        _Alignas(long double) char value[sizeof(long double)] = {0};
        steps->result = scan_as_written(steps, "%", true, value);
        if (steps->result == PIECE_MATCHED) {
            store_part(steps, value);
        }
    } else if (kind == SCANS_ALLOCATED) {
        steps->room = 0; // a part of a pointer is of no use
        steps->result = scan_as_written(steps, "%*", false, NULL);
        steps->wanted = steps->result == PIECE_MATCHED ? steps->conversion.size : 0;
    } else if (steps->conversion.size < steps->pieces.scanning->width && steps->room != 0) {
        size_t bytes = (min_size(steps->room, steps->conversion.limit) + 1) * WIDE;
        steps->result =
            with_scratch(bytes, scan_and_encode, steps) == 0 ? steps->result : PIECE_INPUT_ENDED;
    } else {
        scan_text(steps);
    }
}

// The piece holds the text before the conversion.
static void scan_conversion(struct steps *steps) {
    const struct scan_conversion *conversion = &steps->conversion;
    bool assigns = !conversion->is_suppressed;
    steps->room = room_for(conversion->target);
    if (conversion->kind != SCANS_COUNT &&
        always_fits(steps->pieces.scanning, conversion, steps->room, UNLIMITED)) {
        steps->result = scan_as_written(steps, "%", assigns, conversion->target);
        return;
    }
    // A word's length is known only if the space before it is skipped apart.
    piece_add(&steps->pieces, conversion->kind == SCANS_WORD ? " " : "");
    if (steps->pieces.length != 0) {
        steps->result = piece_scan(&steps->pieces, false, NULL);
    }
    if (steps->result == PIECE_MATCHED && conversion->kind != SCANS_COUNT) {
        scan_with_little_room(steps);
    } else if (steps->result == PIECE_MATCHED && assigns) {
        store_part(steps, &steps->pieces.consumed);
    }
}

static bool has_no_room(const struct steps *steps) {
    return steps->wanted != 0 && steps->conversion.kind != SCANS_COUNT &&
           steps->room < (scans_text(&steps->conversion) ? steps->conversion.size : 1);
}

// Goes on until the call is over, or there is something to report.
static int take_steps(void *context) {
    struct steps *steps = context;
    const struct scanning *scanning = steps->pieces.scanning;
    for (steps->wanted = 0; steps->wanted == 0 && !steps->is_over;) {
        size_t start = steps->walk.cursor.index;
        if (!next_scan_conversion(&steps->walk, &steps->conversion)) {
            piece_add_format(&steps->pieces, start, steps->walk.cursor.index);
            if (steps->pieces.length != 0) {
                steps->result = piece_scan(&steps->pieces, false, NULL);
            }
            steps->is_over = true;
            break;
        }
        piece_add_format(&steps->pieces, start, steps->conversion.percent);
        scan_conversion(steps);
        if (has_no_room(steps)) {
            steps->result = PIECE_INPUT_ENDED;
            errno = EFAULT;
            if (scanning->is_stream) {
                fail_stream((FILE *)scanning->source, USE_WRITE);
            }
        }
        steps->is_over = steps->result != PIECE_MATCHED;
        steps->assigned += !steps->is_over && !steps->conversion.is_suppressed &&
                           steps->conversion.kind != SCANS_COUNT;
    }
    return 0;
}

static int scan_all(void *scratch, void *context) {
    struct steps *steps = context;
    const struct scanning *scanning = steps->pieces.scanning;
    steps->pieces.text = scratch;
    while (!steps->is_over) {
        if (scanning->is_stream) {
            with_stream_locked((FILE *)scanning->source, take_steps, steps);
        } else {
            take_steps(steps);
        }
        if (steps->wanted != 0) {
            report_overreach(scanning->call, USE_WRITE, steps->conversion.target, steps->wanted);
        }
    }
    return steps->assigned == 0 && steps->result == PIECE_INPUT_ENDED ? EOF : steps->assigned;
}

int scan_in_steps(const struct scanning *scanning, va_list arguments) {
    const void *format = scanning->format;
    struct steps steps = {
        .pieces.scanning = scanning,
        .walk = {.cursor = {format, scanning->width, 0}, .dialect = scanning->dialect}};
    size_t length = length_up_to(format, UNLIMITED, scanning->width);
    va_copy(steps.walk.arguments, arguments);
    int result =
        with_scratch((length + PIECE_EXTRA_CHARACTERS) * scanning->width, scan_all, &steps);
    va_end(steps.walk.arguments);
    return result;
}
