// Writing to a stream from too little room: what is inside the block goes out.
#include "guard/quick.h"
#include "guard/scoped.h"
#include "guard/stream.h"

// C lets fwrite be short only on an error, and some programs look at nothing but the indicator.
SLOW_PATH static size_t put_items(const void *buffer, size_t size, size_t count, FILE *stream,
                                  void *caller, bool locks) {
    __auto_type put = locks ? ROUTINE(fwrite) : ROUTINE(fwrite_unlocked);
    size_t room = room_for(buffer);
    if (items_bytes(size, count) <= room) {
        return put(buffer, size, count, stream);
    }
    struct call call = {locks ? "fwrite" : "fwrite_unlocked", caller};
    report_overreach(call, USE_SEND, buffer, items_bytes(size, count));
    size_t written = put(buffer, size, room / size, stream);
    if (written == room / size) {
        lock_and_fail_stream(stream, USE_SEND, locks);
    }
    return written;
}

// Numbers that are this small cannot overflow, and need no test of their product.
#define FWRITE(name, locks)                                                                      \
    GUARDED(size_t, name, const void *buffer, size_t size, size_t count, FILE *stream) {         \
        return LIKELY((size | count) <= INT_MAX) && short_count_fits(buffer, size * count)       \
                   ? ROUTINE(name)(buffer, size, count, stream)                                  \
                   : put_items(buffer, size, count, stream, __builtin_return_address(0), locks); \
    }

FWRITE(fwrite, true)
FWRITE(fwrite_unlocked, false)

// A string that does not end in its room.
struct cut_string {
    const void *text;
    enum width width;
    size_t room;
    FILE *stream;
    int (*put)(const void *text, FILE *stream);
};

static int put_copy(void *scratch, void *context) {
    struct cut_string *cut = context;
    return cut->put(copy_terminated(scratch, cut->text, cut->width, cut->room), cut->stream);
}

SLOW_PATH static int put_checked(const void *text, FILE *stream, struct call call,
                                 int (*put)(const void *text, FILE *stream), enum width width,
                                 bool locks) {
    size_t room = room_for(text);
    if (LIKELY(ends_within(text, width, room))) {
        return put(text, stream);
    }
    report_runaway(call, USE_SEND, text, one_past(room, width));
    if (room < width) {
        lock_and_fail_stream(stream, USE_SEND, locks);
        return EOF;
    }
    return with_scratch(terminated_bytes(room), put_copy,
                        &(struct cut_string){text, width, room, stream, put});
}

// The second function keeps the first free of a stack frame.
#define FPUTS(name, locks)                                                                  \
    SLOW_PATH static int checked_##name(const void *text, FILE *stream, struct call call) { \
        return put_checked(text, stream, call, ROUTINE(name), NARROW, locks);               \
    }                                                                                       \
    GUARDED(int, name, const char *text, FILE *stream) {                                    \
        ptrdiff_t room = quick_room(text);                                                  \
        return room == QUICKLY_UNLIMITED ||                                                 \
                       LIKELY(glance(AT_END_ONLY, text, text, 0, room) < room)              \
                   ? ROUTINE(name)(text, stream)                                            \
                   : checked_##name(text, stream, CALL(#name));                             \
    }

#define FPUTWS(name, locks)                                                \
    GUARDED(int, name, const void *text, FILE *stream) {                   \
        __auto_type put = NEXT_ONCE(guarded_##name, next_function(#name)); \
        return put_checked(text, stream, CALL(#name), put, WIDE, locks);   \
    }

FPUTS(fputs, true)
FPUTS(fputs_unlocked, false)
FPUTWS(fputws, true)
FPUTWS(fputws_unlocked, false)

static int next_puts(const void *text, FILE *stream) {
    (void)stream;
    return NEXT(puts)(text);
}

GUARDED(int, puts, const char *text) {
    return quick_room(text) == QUICKLY_UNLIMITED
               ? NEXT(puts)(text)
               : put_checked(text, stdout, CALL("puts"), next_puts, NARROW, true);
}

static int next_perror(const void *text, FILE *stream) {
    (void)stream;
    NEXT(perror)(text);
    return 0;
}

// It cannot fail, so its string is treated as printf treats one.
GUARDED(void, perror, const char *text) {
    size_t room = heap_room_for(text);
    if (ends_within(text, NARROW, room)) {
        NEXT(perror)(text);
        return;
    }
    report_runaway(CALL("perror"), USE_READ, text, room + 1);
    with_scratch(terminated_bytes(room), put_copy,
                 &(struct cut_string){text, NARROW, room, stderr, next_perror});
}
