// Runs of characters that are in a set or out of it, and the tokens that are made of them.
#include "guard/extent.h"

#include <limits.h>
#include <string.h>

struct scan {
    const void *text;
    size_t room;
    const void *set;
    struct extent set_extent;
    enum width width;
    struct call call;
};

FAST_PATH struct scan scan_of(const void *text, const void *set, enum width width,
                              struct call call) {
    return (struct scan){text,  character_room(text, width),
                         set,   measure_string(set, UNLIMITED, width, call),
                         width, call};
}

// Whether glibc is sure to meet both terminators. To look far for one would make a loop over a long
// string quadratic.
static bool is_plainly_ended(const struct scan *scan) {
    enum { LOOK_AHEAD = 256 };
    size_t ahead = min_size(scan->room, LOOK_AHEAD);
    return !scan->set_extent.is_cut &&
           (scan->room == UNLIMITED || length_up_to(scan->text, ahead, scan->width) < ahead);
}

enum run_kind { OUT_OF_SET, IN_SET };

static size_t narrow_run_end(const struct scan *scan, size_t index, enum run_kind run) {
    bool is_member[UCHAR_MAX + 1];
    ROUTINE(memset)(is_member, false, sizeof is_member);
    for (size_t member = 0; member < scan->set_extent.length; member++) {
        is_member[character_at(scan->set, member, NARROW)] = true;
    }
    is_member[0] = run != IN_SET;
    while (index < scan->room && is_member[character_at(scan->text, index, NARROW)] == run) {
        index++;
    }
    return index;
}

static size_t wide_run_end(const struct scan *scan, size_t index, enum run_kind run) {
    for (; index < scan->room; index++) {
        wchar_t next = character_at(scan->text, index, WIDE);
        if (next == 0 ||
            (find_among(scan->set, next, scan->set_extent.length, WIDE) != NULL) != run) {
            break;
        }
    }
    return index;
}

// Where the run that starts at `index` ends. At the end of the room, that has been reported.
static size_t run_end(const struct scan *scan, size_t index, enum run_kind run) {
    index = (scan->width == NARROW ? narrow_run_end : wide_run_end)(scan, index, run);
    if (UNLIKELY(index == scan->room)) {
        report_read_beyond(scan->call, scan->text, scan->room, scan->width);
    }
    return index;
}

static void *first_member(const struct scan *scan) {
    size_t index = run_end(scan, 0, OUT_OF_SET);
    bool is_found = !scan->set_extent.is_cut && index < scan->room &&
                    character_at(scan->text, index, scan->width) != 0;
    return is_found ? advanced(scan->text, index, scan->width) : NULL;
}

#define SCANS(result, name, width, by_hand)                                 \
    GUARDED(result, name, const void *text, const void *set) {              \
        struct scan scan = scan_of(text, set, width, CALL(#name));          \
        return is_plainly_ended(&scan) ? NEXT(name)(text, set) : (by_hand); \
    }

SCANS(size_t, strspn, NARROW, run_end(&scan, 0, IN_SET))
SCANS(size_t, wcsspn, WIDE, run_end(&scan, 0, IN_SET))
SCANS(size_t, strcspn, NARROW, run_end(&scan, 0, OUT_OF_SET))
SCANS(size_t, wcscspn, WIDE, run_end(&scan, 0, OUT_OF_SET))
SCANS(void *, strpbrk, NARROW, first_member(&scan))
SCANS(void *, wcspbrk, WIDE, first_member(&scan))

// Whether the next token ends within the room. Some callers pass over delimiters before it.
static bool token_fits(const void *text, const void *set, bool skips, enum width width,
                       struct call call) {
    // At the string's end, glibc does not look at the set.
    if (skips && width == NARROW && text != NULL && room_for(text) != 0 &&
        *(const char *)text == '\0') {
        return true;
    }
    struct scan scan = scan_of(text, set, width, call);
    if (is_plainly_ended(&scan)) {
        return true;
    }
    size_t start = skips ? run_end(&scan, 0, IN_SET) : 0;
    return !(skips && start == scan.room) && run_end(&scan, start, OUT_OF_SET) < scan.room &&
           !scan.set_extent.is_cut;
}

static char *next_token(char *text, const char *set, char **rest, struct call call) {
    if (!token_fits(text != NULL ? text : *rest, set, true, NARROW, call)) {
        *rest = "";
        return NULL;
    }
    return NEXT(strtok_r)(text, set, rest);
}

GUARDED(char *, strtok_r, char *text, const char *set, char **rest) {
    return next_token(text, set, rest, CALL("strtok_r"));
}

GUARDED(char *, strtok, char *text, const char *set) {
    static char *rest;
    return next_token(text, set, &rest, CALL("strtok"));
}

GUARDED(wchar_t *, wcstok, wchar_t *text, const wchar_t *set, wchar_t **rest) {
    const wchar_t *start = text != NULL ? text : *rest;
    if (start != NULL && !token_fits(start, set, true, WIDE, CALL("wcstok"))) {
        *rest = NULL;
        return NULL;
    }
    return NEXT(wcstok)(text, set, rest);
}

GUARDED(char *, strsep, char **rest, const char *set) {
    if (*rest != NULL && !token_fits(*rest, set, false, NARROW, CALL("strsep"))) {
        *rest = NULL;
    }
    return NEXT(strsep)(rest, set);
}

GUARDED_ALIAS(__strtok_r, strtok_r);
GUARDED_ALIAS(__strsep_g, strsep);
