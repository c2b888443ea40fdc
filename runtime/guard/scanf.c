// The scanf family. A call goes to glibc whole if no input could overflow any of its targets.
#include "guard/scan.h"
#include "guard/scoped.h"

// How many characters a string source has, as far as it matters for this room.
static size_t available_for(const struct scanning *scanning, size_t room) {
    if (scanning->is_stream) {
        return UNLIMITED;
    }
    size_t limit = room + 1;
    size_t length = length_up_to(scanning->source, limit, scanning->width);
    return length < limit ? length : UNLIMITED;
}

static bool needs_steps(const struct scanning *scanning, va_list arguments) {
    struct scan_walk walk = {.cursor = {scanning->format, scanning->width, 0},
                             .dialect = scanning->dialect};
    va_copy(walk.arguments, arguments);
    struct scan_conversion conversion = {.kind = SCANS_PERCENT};
    bool may_overflow = false;
    while (conversion.kind != SCANS_UNKNOWN && next_scan_conversion(&walk, &conversion)) {
        size_t room = room_for(conversion.target);
        may_overflow = may_overflow ||
                       (!always_fits(scanning, &conversion, room, UNLIMITED) &&
                        !always_fits(scanning, &conversion, room, available_for(scanning, room)));
    }
    va_end(walk.arguments);
    return may_overflow && conversion.kind != SCANS_UNKNOWN;
}

static int scan_sound_strings(const struct scanning *scanning, va_list arguments) {
    return needs_steps(scanning, arguments)
               ? scan_in_steps(scanning, arguments)
               : scanning->scan(scanning->source, scanning->format, arguments);
}

// The rooms of the strings that do not end in them. A sound one's is UNLIMITED.
struct cut_strings {
    struct scanning *scanning;
    size_t source_room;
    size_t format_room;
    va_list arguments;
};

FAST_PATH size_t check_string(const struct scanning *scanning, const void *string) {
    size_t room = room_for(string);
    if (LIKELY(ends_within(string, scanning->width, room))) {
        return UNLIMITED;
    }
    report_runaway(scanning->call, USE_READ, string, one_past(room, scanning->width));
    return room;
}

static size_t copy_bytes(size_t room) {
    return room == UNLIMITED ? 0 : terminated_bytes(room);
}

static int scan_copies(void *scratch, void *context) {
    struct cut_strings *cut = context;
    struct scanning *scanning = cut->scanning;
    if (cut->source_room != UNLIMITED) {
        scanning->source =
            copy_terminated(scratch, scanning->source, scanning->width, cut->source_room);
    }
    if (cut->format_room != UNLIMITED) {
        scanning->format = copy_terminated((char *)scratch + copy_bytes(cut->source_room),
                                           scanning->format, scanning->width, cut->format_room);
    }
    return scan_sound_strings(scanning, cut->arguments);
}

// glibc refuses a NULL format by itself. It measures the whole source, whatever the format takes.
static int scan_checked(struct scanning *scanning, va_list arguments) {
    if (!setting(OPTION_CHECK_LIBC) || scanning->format == NULL) {
        return scanning->scan(scanning->source, scanning->format, arguments);
    }
    struct cut_strings cut = {.scanning = scanning};
    cut.source_room = scanning->is_stream ? UNLIMITED : check_string(scanning, scanning->source);
    cut.format_room = check_string(scanning, scanning->format);
    size_t bytes = copy_bytes(cut.source_room) + copy_bytes(cut.format_room);
    if (LIKELY(bytes == 0)) {
        return scan_sound_strings(scanning, arguments);
    }
    va_copy(cut.arguments, arguments);
    int result = with_scratch(bytes, scan_copies, &cut);
    va_end(cut.arguments);
    return result;
}

// By its text, because glibc's headers give these names to other symbols.
#define NEXT_SCANNER(name) NEXT_ONCE(*(scanner *)NULL, next_function(name))

// Whoever asks for a C23 name in its version finds Moat's, even where glibc is too old to have one.
#define NEXT_C23_SCANNER(name) \
    NEXT_ONCE(*(scanner *)NULL, next_function("__isoc23_" name) ?: next_function("__isoc99_" name))

#define LIST(...) __VA_ARGS__

// Defines a function and its v form. `head` is the parameter before the format, with its comma,
// and the rest are fields of the struct scanning.
#define PAIR(prefix, name, head, ...)                                                        \
    GUARDED(int, prefix##v##name, LIST head const void *format, va_list arguments) {         \
        struct scanning scanning = {.call = CALL("v" #name), .format = format, __VA_ARGS__}; \
        return scan_checked(&scanning, arguments);                                           \
    }                                                                                        \
    GUARDED(int, prefix##name, LIST head const void *format, ...) {                          \
        struct scanning scanning = {.call = CALL(#name), .format = format, __VA_ARGS__};     \
        va_list arguments;                                                                   \
        va_start(arguments, format);                                                         \
        int result = scan_checked(&scanning, arguments);                                     \
        va_end(arguments);                                                                   \
        return result;                                                                       \
    }

// In each dialect. `next` is the function of glibc's that does the work.
#define SCANF(name, next, head, ...)                                                            \
    PAIR(, name, head, .dialect = DIALECT_GNU, .scan = NEXT_SCANNER(next), __VA_ARGS__)         \
    PAIR(__isoc99_, name, head, .dialect = DIALECT_C99, .scan = NEXT_SCANNER("__isoc99_" next), \
         __VA_ARGS__)                                                                           \
    PAIR(__isoc23_, name, head, .dialect = DIALECT_C23, .scan = NEXT_C23_SCANNER(next),         \
         __VA_ARGS__)                                                                           \
    ONLY_IN_VERSION(__isoc23_##name, "GLIBC_2.38");                                             \
    ONLY_IN_VERSION(__isoc23_v##name, "GLIBC_2.38");

// clang-format off
SCANF(scanf, "vfscanf", (), .width = NARROW, .is_stream = true, .source = stdin)
SCANF(fscanf, "vfscanf", (FILE *stream,), .width = NARROW, .is_stream = true, .source = stream)
SCANF(sscanf, "vsscanf", (const char *text,), .width = NARROW, .source = text)
SCANF(wscanf, "vfwscanf", (), .width = WIDE, .is_stream = true, .source = stdin)
SCANF(fwscanf, "vfwscanf", (FILE *stream,), .width = WIDE, .is_stream = true, .source = stream)
SCANF(swscanf, "vswscanf", (const wchar_t *text,), .width = WIDE, .source = text)
// clang-format on
