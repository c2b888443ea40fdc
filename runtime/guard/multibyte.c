// Conversions between multibyte and wide strings.
#include "guard/arguments.h"

#include <limits.h>
#include <stdlib.h>

#define FAILED ((size_t)-1)

// Counts are in elements: bytes on the multibyte side, and wchar_t on the wide one.
struct conversion {
    struct call call;
    enum width width; // of `to`
    void *to;         // NULL to count only
    size_t limit;
    size_t known; // the compiler's size of `to`
    const void **from;
    size_t from_limit;
    mbstate_t *state;
};

static enum width from_width(const struct conversion *job) {
    return job->width == WIDE ? NARROW : WIDE;
}

static size_t convert(const struct conversion *job, void *to, size_t limit, size_t from_limit) {
    return job->width == WIDE
               ? NEXT(mbsnrtowcs)(to, (const char **)job->from, from_limit, limit, job->state)
               : NEXT(wcsnrtombs)(to, (const wchar_t **)job->from, from_limit, limit, job->state);
}

// How many elements of the source may be read. Less than `from_limit` only if the call might run
// off the block. It looks no further than the call can, or a loop over pieces would be quadratic.
static size_t readable_count(const struct conversion *job) {
    size_t room = character_room(*job->from, from_width(job));
    size_t surely_enough_for = job->width == WIDE ? room / MB_LEN_MAX : room;
    if (room >= job->from_limit || (job->to != NULL && job->limit < surely_enough_for) ||
        (room != 0 && length_up_to(*job->from, room, from_width(job)) < room)) {
        return job->from_limit;
    }
    return room;
}

static size_t room_of_result(const struct conversion *job) {
    return characters_in(heap_room_for(job->to), job->width);
}

// False too for what a _chk form would abort, which is reported here.
static bool conversion_passes(const struct conversion *job) {
    if (job->limit > job->known) {
        refuse_fortified(job->to, job->limit, job->known, job->width, job->call);
        return false;
    }
    return (job->to != NULL && job->limit == 0) ||
           (job->limit <= room_of_result(job) && readable_count(job) == job->from_limit);
}

// Converts one more character, aside. Gives the elements that it takes, a terminator included, or
// FAILED. 0 if it is incomplete or longer than `limit`.
static size_t convert_next(const struct conversion *job, size_t limit, size_t unread) {
    wchar_t aside[MB_LEN_MAX];
    size_t length = job->width == WIDE ? convert(job, aside, 1, unread)
                                       : convert(job, aside, min_size(limit, sizeof aside), 1);
    return length != FAILED && *job->from == NULL ? length + 1 : length;
}

// Leaves room for the terminator, and splits no character.
static size_t convert_and_end(const struct conversion *job, size_t fitting, size_t readable) {
    size_t length = fitting > 1 ? convert(job, job->to, fitting - 1, readable) : 0;
    if (fitting != 0 && length != FAILED) {
        end_string_at(job->to, length, job->width);
    }
    return length;
}

static size_t count_cut(const struct conversion *job, size_t readable) {
    size_t length = convert(job, NULL, 0, readable);
    if (length != FAILED && readable < job->from_limit) {
        report_read_beyond(job->call, *job->from, readable, from_width(job));
    }
    return length;
}

// Converts what fits, and then sees whether the call would have gone on.
static SLOW_PATH size_t convert_cut(const struct conversion *job) {
    size_t readable = readable_count(job);
    if (job->to == NULL) {
        return count_cut(job, readable);
    }
    size_t fitting = min_size(min_size(job->limit, job->known), room_of_result(job));
    const char *start = *job->from;
    mbstate_t first_state = *job->state;
    size_t length = fitting != 0 ? convert(job, job->to, fitting, readable) : 0;
    if (length == FAILED || length == job->limit || (*job->from == NULL && readable != 0)) {
        return length;
    }
    size_t unread = readable - (size_t)((const char *)*job->from - start) / from_width(job);
    size_t next = unread != 0 ? convert_next(job, job->limit - length, unread) : 0;
    bool runs_off = next == 0 && readable < job->from_limit && (job->width == WIDE || unread == 0);
    if (next == FAILED || (next == 0 && !runs_off)) {
        return next == FAILED ? FAILED : length;
    }

    *job->from = start;
    *job->state = first_state;
    if (runs_off) {
        report_read_beyond(job->call, start, readable, from_width(job));
    } else if (fitting != job->known) {
        report_runaway(job->call, USE_WRITE, job->to, bytes_in(length + next, job->width));
    }
    length = convert_and_end(job, fitting, readable);
    if (runs_off && fitting != 0) {
        *job->from = NULL; // the string ends with its block
        return length;
    }
    return length != 0 ? length : (size_t)fail_with(EFAULT); // or a loop over pieces would spin
}

#define CHECKED(name, from, from_limit, state, ...)                                     \
    ({                                                                                  \
        struct conversion job = {CALL(#name),           sizeof *to, to,   limit, known, \
                                 (const void **)(from), from_limit, state};             \
        conversion_passes(&job) ? NEXT(name)(__VA_ARGS__) : convert_cut(&job);          \
    })

// For a caller who gives no state, a function and its _chk form share one, as in glibc.
#define RESTARTABLE(name, from_limit, ...)                    \
    ({                                                        \
        state = state != NULL ? state : &hidden_state_##name; \
        CHECKED(name, from, from_limit, state, __VA_ARGS__);  \
    })

// NOLINTBEGIN(bugprone-macro-parentheses): `target` and `source` are types
#define GUARD_CONVERSIONS(whole, restartable, counted, target, source)                          \
    static mbstate_t hidden_state_##restartable, hidden_state_##counted;                        \
    WITH_CHK(size_t, whole, CHECKED(whole, &from, UNLIMITED, &(mbstate_t){0}, to, from, limit), \
             target *to, const source *from, size_t limit)                                      \
    WITH_CHK(size_t, restartable, RESTARTABLE(restartable, UNLIMITED, to, from, limit, state),  \
             target *to, const source **from, size_t limit, mbstate_t *state)                   \
    WITH_CHK(size_t, counted, RESTARTABLE(counted, count, to, from, count, limit, state),       \
             target *to, const source **from, size_t count, size_t limit, mbstate_t *state)
// NOLINTEND(bugprone-macro-parentheses)

GUARD_CONVERSIONS(mbstowcs, mbsrtowcs, mbsnrtowcs, wchar_t, char)
GUARD_CONVERSIONS(wcstombs, wcsrtombs, wcsnrtombs, char, wchar_t)
