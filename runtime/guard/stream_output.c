// Writing to a stream from too little room: what is inside the block goes out.
#include "guard/quick.h"
#include "guard/scoped.h"
#include "guard/stream.h"

#undef fwrite_unlocked

// C lets fwrite be short only on an error, and some programs look at nothing but the indicator.
SLOW_PATH static size_t put_items(struct call call, const void *buffer, size_t size, size_t count,
                                  FILE *stream, bool locks) {
    size_t fitting = min_size(room_for(buffer) / size, count);
    report_overreach(call, USE_SEND, buffer, items_bytes(size, count));
    size_t written = (locks ? NEXT(fwrite) : NEXT(fwrite_unlocked))(buffer, size, fitting, stream);
    if (written == fitting) {
        lock_and_fail_stream(stream, USE_SEND, locks);
    }
    return written;
}

#define FWRITE(name, locks)                                                               \
    SLOW_PATH static size_t checked_##name(const void *buffer, size_t size, size_t count, \
                                           FILE *stream, struct call call) {              \
        return items_bytes(size, count) <= room_for(buffer)                               \
                   ? NEXT(name)(buffer, size, count, stream)                              \
                   : put_items(call, buffer, size, count, stream, locks);                 \
    }                                                                                     \
    GUARDED(size_t, name, const void *buffer, size_t size, size_t count, FILE *stream) {  \
        return surely_fits(buffer, items_bytes(size, count))                              \
                   ? NEXT(name)(buffer, size, count, stream)                              \
                   : checked_##name(buffer, size, count, stream, CALL(#name));            \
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

SLOW_PATH static int put_cut_string(struct call call, struct cut_string cut, bool locks) {
    report_runaway(call, USE_SEND, cut.text, one_past(cut.room, cut.width));
    if (cut.room < cut.width) {
        lock_and_fail_stream(cut.stream, USE_SEND, locks);
        return EOF;
    }
    return with_scratch(terminated_bytes(cut.room), put_copy, &cut);
}

#define PUT_STRING(name, width, stream, put, locks)                                               \
    size_t room = room_for(text);                                                                 \
    return LIKELY(ends_within(text, width, room))                                                 \
               ? put(text, stream)                                                                \
               : put_cut_string(CALL(#name), (struct cut_string){text, width, room, stream, put}, \
                                locks)

#define FPUTS(name, width, locks)                            \
    static int next_##name(const void *text, FILE *stream) { \
        return NEXT(name)(text, stream);                     \
    }                                                        \
    GUARDED(int, name, const void *text, FILE *stream) {     \
        PUT_STRING(name, width, stream, next_##name, locks); \
    }

FPUTS(fputs, NARROW, true)
FPUTS(fputs_unlocked, NARROW, false)
FPUTS(fputws, WIDE, true)
FPUTS(fputws_unlocked, WIDE, false)

static int next_puts(const void *text, FILE *stream) {
    (void)stream;
    return NEXT(puts)(text);
}

GUARDED(int, puts, const char *text) {
    PUT_STRING(puts, NARROW, stdout, next_puts, true);
}

static int next_perror(const void *text, FILE *stream) {
    (void)stream;
    NEXT(perror)(text);
    return 0;
}

// It cannot fail, so its string is treated as printf treats one.
GUARDED(void, perror, const char *text) {
    struct cut_string cut = {text, NARROW, heap_room_for(text), stderr, next_perror};
    if (ends_within(text, NARROW, cut.room)) {
        NEXT(perror)(text);
        return;
    }
    report_runaway(CALL("perror"), USE_READ, text, cut.room + 1);
    with_scratch(terminated_bytes(cut.room), put_copy, &cut);
}
