// Buffers whose size the program states, and that glibc then keeps or grows.
#include "guard/scoped.h"
#include "guard/stream.h"

// glibc uses the buffer later, where no wrapper sees it, so the claim itself is judged.
// Cuts `size` to the room, and returns false if there is none. NULL asks glibc for a buffer.
FAST_PATH bool lend(struct call call, enum use use, const void *buffer, size_t *size) {
    size_t room = heap_room_for(buffer);
    if (LIKELY(*size <= room)) {
        return true;
    }
    report_overreach(call, use, buffer, *size);
    *size = room;
    if (room == 0) {
        errno = EFAULT;
    }
    return room != 0;
}

GUARDED(int, setvbuf, FILE *stream, char *buffer, int mode, size_t size) {
    if ((mode == _IOFBF || mode == _IOLBF) && !lend(CALL("setvbuf"), USE_RECEIVE, buffer, &size)) {
        return EOF;
    }
    return NEXT(setvbuf)(stream, buffer, mode, size);
}

GUARDED(void, setbuffer, FILE *stream, char *buffer, size_t size) {
    if (lend(CALL("setbuffer"), USE_RECEIVE, buffer, &size)) {
        NEXT(setbuffer)(stream, buffer, size);
    }
}

GUARDED(void, setbuf, FILE *stream, char *buffer) {
    size_t size = BUFSIZ;
    if (!lend(CALL("setbuf"), USE_RECEIVE, buffer, &size)) {
        return;
    }
    if (size == BUFSIZ) {
        NEXT(setbuf)(stream, buffer); // NOLINT(bugprone-unsafe-functions): the program's choice
    } else {
        NEXT(setbuffer)(stream, buffer, size);
    }
}

GUARDED(FILE *, fmemopen, void *buffer, size_t size, const char *mode) {
    enum use use = mode[0] == 'r' ? USE_SEND : USE_RECEIVE;
    return lend(CALL("fmemopen"), use, buffer, &size) ? NEXT(fmemopen)(buffer, size, mode) : NULL;
}
ONLY_IN_VERSION(fmemopen, "GLIBC_2.22"); // the older one behaves otherwise, and is left alone

struct line_trial {
    FILE *stream;
    int delimiter;
    char *line;
    size_t room;
    ssize_t length;
};

// Reads a line if it fits. If not, puts it all back and returns false.
static int line_fits(void *context) {
    struct line_trial *trial = context;
    size_t length = 0;
    for (int next; (next = getc_unlocked(trial->stream)) != EOF;) {
        if (length + 1 >= trial->room) {
            ungetc(next, trial->stream);
            while (length != 0) {
                ungetc((unsigned char)trial->line[--length], trial->stream);
            }
            return false;
        }
        trial->line[length++] = (char)next;
        if (next == (unsigned char)trial->delimiter) {
            break;
        }
    }
    if (length != 0) {
        trial->line[length] = '\0';
        trial->length = (ssize_t)length;
    }
    return true;
}

static bool holds_word(struct call call, const void *place) {
    size_t size = sizeof(void *);
    return lend(call, USE_RECEIVE, place, &size) && size == sizeof(void *);
}

// Returns true if glibc is to read the line. Told the true size, it grows the block as it must.
// Otherwise the call is over, with the result in `length`.
SLOW_PATH static bool correct_size(struct call call, char **line, size_t *size, int delimiter,
                                   FILE *stream, ssize_t *length) {
    if (holds_word(call, line) && holds_word(call, size)) {
        struct line_trial trial = {stream, delimiter, *line, heap_room_for(*line), -1};
        if (ferror(stream) || with_stream_locked(stream, line_fits, &trial)) {
            *length = trial.length;
            return false;
        }
        report_runaway(call, USE_RECEIVE, *line, max_size(trial.room, 1) + 1);
        if (trial.room != 0) {
            *size = trial.room;
            return true;
        }
    }
    lock_and_fail_stream(stream, USE_RECEIVE, true);
    return false;
}

// glibc refuses NULL by itself.
FAST_PATH bool is_true_size(char **line, const size_t *size) {
    return (uintptr_t)line < NULL_PAGE_BYTES || (uintptr_t)size < NULL_PAGE_BYTES ||
           !setting(OPTION_CHECK_LIBC) ||
           (heap_room_for(line) >= sizeof *line && heap_room_for(size) >= sizeof *size &&
            *size <= heap_room_for(*line));
}

#define GET_DELIMITED(shown, delimiter, as_asked)                                    \
    ssize_t length = -1;                                                             \
    return LIKELY(is_true_size(line, size)) ||                                       \
                   correct_size(CALL(shown), line, size, delimiter, stream, &length) \
               ? (as_asked)                                                          \
               : length

GUARDED(ssize_t, getline, char **line, size_t *size, FILE *stream) {
    GET_DELIMITED("getline", '\n', NEXT(getline)(line, size, stream));
}

GUARDED(ssize_t, getdelim, char **line, size_t *size, int delimiter, FILE *stream) {
    GET_DELIMITED("getdelim", delimiter, NEXT(getdelim)(line, size, delimiter, stream));
}

// An optimised program calls this for getline.
GUARDED(ssize_t, __getdelim, char **line, size_t *size, int delimiter, FILE *stream) {
    GET_DELIMITED("getline", delimiter, NEXT(__getdelim)(line, size, delimiter, stream));
}
