// Reading from a stream into too little room. A call takes what fits, and it is a violation only
// if glibc would then have found more.
#include "guard/scoped.h"
#include "guard/stream.h"

char *gets(char *buffer);
char *__gets_chk(char *buffer, size_t known);
char *__fgets_chk(char *buffer, size_t known, int limit, FILE *stream);
char *__fgets_unlocked_chk(char *buffer, size_t known, int limit, FILE *stream);
wchar_t *__fgetws_chk(wchar_t *buffer, size_t known, int limit, FILE *stream);
wchar_t *__fgetws_unlocked_chk(wchar_t *buffer, size_t known, int limit, FILE *stream);
size_t __fread_chk(void *buffer, size_t known, size_t size, size_t count, FILE *stream);
size_t __fread_unlocked_chk(void *buffer, size_t known, size_t size, size_t count, FILE *stream);

struct reading {
    struct call call;
    FILE *stream;
    bool locks;
    void *buffer;
    enum width width;
    size_t item_size;
    size_t known;  // the compiler's size, in bytes
    size_t room;   // no more than is known
    size_t result; // lines or items
    size_t wanted; // bytes, if the call would have passed its room; perhaps more
};

static void run(struct reading *reading, int (*work)(void *)) {
    if (reading->locks) {
        with_stream_locked(reading->stream, work, reading);
    } else {
        work(reading);
    }
}

// An error ends a line as the end of the file does, but the line counts only after EAGAIN.
static bool line_survives(FILE *stream) {
    return feof_unlocked(stream) || errno == EAGAIN;
}

// Reads as much of a line as `capacity` allows, and returns whether it may go on.
static bool fills_buffer(struct reading *reading, size_t capacity) {
    void *buffer = reading->buffer;
    enum width width = reading->width;
    // A line may hold zeros, so only a terminator in the last place shows that it is full.
    unsigned last = (unsigned)character_at(buffer, capacity - 1, width);
    set_character(buffer, width, capacity - 1, last | 1);
    reading->result = width == WIDE
                          ? NEXT(fgetws_unlocked)(buffer, (int)capacity, reading->stream) != NULL
                          : NEXT(fgets_unlocked)(buffer, (int)capacity, reading->stream) != NULL;
    if (reading->result == 0 || character_at(buffer, capacity - 1, width) != '\0') {
        set_character(buffer, width, capacity - 1, last);
        return false;
    }
    return character_at(buffer, capacity - 2, width) != '\n';
}

static int read_line(void *context) {
    struct reading *reading = context;
    size_t capacity = characters_in(reading->room, reading->width);
    if (capacity > 1 && !fills_buffer(reading, capacity)) {
        return 0;
    }
    if (peek_stream(reading->stream, reading->width) == WEOF) {
        reading->result = reading->result && line_survives(reading->stream);
        return 0;
    }
    reading->wanted = (max_size(capacity, 1) + 1) * reading->width;
    if (capacity == 1) {
        end_string_at(reading->buffer, 0, reading->width);
    }
    return 0;
}

// gets cannot show that a line was cut, so the rest is dropped: it must not pass for the next line.
static int read_whole_line(void *context) {
    struct reading *reading = context;
    char *buffer = reading->buffer;
    if (reading->room == 0) {
        reading->wanted = peek_stream(reading->stream, NARROW) != WEOF;
        return 0;
    }
    size_t length = 0;
    int next;
    for (; (next = getc_unlocked(reading->stream)) != EOF && next != '\n'; length++) {
        if (length < reading->room - 1) {
            buffer[length] = (char)next;
        }
    }
    reading->result = next == '\n' || (length != 0 && feof_unlocked(reading->stream));
    if (reading->result != 0 || length >= reading->room) {
        buffer[min_size(length, reading->room - 1)] = '\0';
        reading->wanted = length < reading->room ? 0 : length + 1;
    }
    return 0;
}

static int read_items(void *context) {
    struct reading *reading = context;
    size_t bytes = NEXT(fread_unlocked)(reading->buffer, 1, reading->room, reading->stream);
    reading->result = bytes / reading->item_size;
    if (bytes == reading->room && peek_stream(reading->stream, NARROW) != WEOF) {
        reading->wanted = bytes + 1;
        // The caller does not hear of a part of an item, so that goes back.
        while (bytes > reading->result * reading->item_size) {
            ungetc(((unsigned char *)reading->buffer)[--bytes], reading->stream);
        }
    }
    return 0;
}

static size_t finish(const struct reading *reading, bool is_reported, bool is_exact) {
    if (reading->wanted == 0) {
        return reading->result;
    }
    if (!is_reported && reading->wanted > reading->known) {
        report_fortified(reading->call, USE_RECEIVE, reading->buffer, reading->wanted,
                         reading->known);
    } else if (!is_reported) {
        (is_exact ? report_overreach : report_runaway)(reading->call, USE_RECEIVE, reading->buffer,
                                                       reading->wanted);
    }
    if (reading->result == 0) {
        lock_and_fail_stream(reading->stream, USE_RECEIVE, reading->locks);
    }
    return reading->result;
}

// fgets with a limit of 1 reads nothing, and only stores the terminator.
SLOW_PATH static void *get_line(struct reading reading, int limit) {
    if (limit == 1) {
        reading.wanted = reading.width;
    } else {
        run(&reading, read_line);
    }
    return finish(&reading, false, limit == 1) != 0 ? reading.buffer : NULL;
}

SLOW_PATH static char *get_whole_line(struct reading reading) {
    run(&reading, read_whole_line);
    return finish(&reading, false, reading.room != 0) != 0 ? reading.buffer : NULL;
}

SLOW_PATH static size_t get_items(struct reading reading, size_t size, size_t bytes) {
    reading.item_size = size;
    bool is_reported = bytes > reading.known; // glibc aborts on the request alone
    if (is_reported) {
        report_fortified(reading.call, USE_RECEIVE, reading.buffer, bytes, reading.known);
    }
    run(&reading, read_items);
    return finish(&reading, is_reported, false);
}

// `known` is in characters, as the _chk forms have it.
FAST_PATH size_t known_bytes(size_t known, enum width width) {
    return known == UNLIMITED || !setting(OPTION_CHECK_LIBC) ? UNLIMITED : bytes_in(known, width);
}

#define READING(shown, locks, width) \
    ((struct reading){CALL(#shown), stream, locks, buffer, width, 0, bound, room, 0, 0})

#define GET_LINE(shown, locks, known, as_asked)                         \
    size_t bound = known_bytes(known, sizeof *buffer);                  \
    size_t room = min_size(room_for(buffer), bound);                    \
    return LIKELY(limit <= 0 || (size_t)limit <= room / sizeof *buffer) \
               ? (as_asked)                                             \
               : get_line(READING(shown, locks, sizeof *buffer), limit)

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define FGETS(name, type, locks)                                                           \
    GUARDED(type *, name, type *buffer, int limit, FILE *stream) {                         \
        GET_LINE(name, locks, UNLIMITED, NEXT(name)(buffer, limit, stream));               \
    }                                                                                      \
    GUARDED(type *, __##name##_chk, type *buffer, size_t known, int limit, FILE *stream) { \
        GET_LINE(name, locks, known, NEXT(__##name##_chk)(buffer, known, limit, stream));  \
    }
// NOLINTEND(bugprone-macro-parentheses)

FGETS(fgets, char, true)
FGETS(fgets_unlocked, char, false)
FGETS(fgetws, wchar_t, true)
FGETS(fgetws_unlocked, wchar_t, false)

#define GET_ITEMS(shown, locks, known, as_asked)     \
    size_t bound = known_bytes(known, 1);            \
    size_t room = min_size(room_for(buffer), bound); \
    size_t bytes = items_bytes(size, count);         \
    return LIKELY(bytes <= room) ? (as_asked)        \
                                 : get_items(READING(shown, locks, NARROW), size, bytes)

#define FREAD(name, locks)                                                                       \
    GUARDED(size_t, name, void *buffer, size_t size, size_t count, FILE *stream) {               \
        GET_ITEMS(name, locks, UNLIMITED, NEXT(name)(buffer, size, count, stream));              \
    }                                                                                            \
    GUARDED(size_t, __##name##_chk, void *buffer, size_t known, size_t size, size_t count,       \
            FILE *stream) {                                                                      \
        GET_ITEMS(name, locks, known, NEXT(__##name##_chk)(buffer, known, size, count, stream)); \
    }

FREAD(fread, true)
FREAD(fread_unlocked, false)

#define GETS(known, as_asked)                        \
    FILE *stream = stdin;                            \
    size_t bound = known_bytes(known, 1);            \
    size_t room = min_size(room_for(buffer), bound); \
    return room == UNLIMITED ? (as_asked) : get_whole_line(READING(gets, true, NARROW))

GUARDED(char *, gets, char *buffer) {
    GETS(UNLIMITED, NEXT(gets)(buffer)); // NOLINT(bugprone-unsafe-functions): the program's choice
}

GUARDED(char *, __gets_chk, char *buffer, size_t known) {
    GETS(known, NEXT(__gets_chk)(buffer, known));
}
