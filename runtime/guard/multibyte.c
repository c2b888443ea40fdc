// Conversions between multibyte and wide strings.
#include "guard/arguments.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define FAILED ((size_t)-1)

// Counts are in elements: bytes on the multibyte side, and wchar_t on the wide one.
struct conversion {
    struct call call;
    bool widens;
    void *to; // NULL to count only
    size_t limit;
    const void **from;
    size_t from_limit;
    mbstate_t *state;
    size_t known; // the compiler's size of `to`
};

static size_t unit_of_side(bool is_wide) {
    return is_wide ? sizeof(wchar_t) : 1;
}

static size_t convert(bool widens, void *to, size_t limit, const void **from, size_t from_limit,
                      mbstate_t *state) {
    return widens ? NEXT(mbsnrtowcs)(to, (const char **)from, from_limit, limit, state)
                  : NEXT(wcsnrtombs)(to, (const wchar_t **)from, from_limit, limit, state);
}

// How many elements of the source may be read. Less than `from_limit` only if the call might run
// off the block. It looks no further than the call can, or a loop over pieces would be quadratic.
static size_t readable_count(const struct conversion *job) {
    const void *from = *job->from;
    size_t room = room_for(from);
    size_t count = room / unit_of_side(!job->widens);
    size_t surely_enough_for = job->widens ? count / MB_LEN_MAX : count;
    if (room == UNLIMITED || count >= job->from_limit ||
        (job->to != NULL && job->limit < surely_enough_for)) {
        return job->from_limit;
    }
    bool has_terminator = count != 0 && (job->widens ? NEXT(strnlen)(from, count)
                                                     : NEXT(wcsnlen)(from, count)) < count;
    return has_terminator ? job->from_limit : count;
}

static size_t fitting_count(const struct conversion *job) {
    size_t room = heap_room_for(job->to);
    return room == UNLIMITED ? UNLIMITED : room / unit_of_side(job->widens);
}

// False too for what a _chk form would abort, which is reported here.
static bool conversion_passes(const struct conversion *job) {
    size_t unit = unit_of_side(job->widens);
    if (known_count(job->call, job->to, job->limit, job->known, unit) < job->limit) {
        return false;
    }
    return (job->to != NULL && job->limit == 0) ||
           (job->limit <= fitting_count(job) && readable_count(job) == job->from_limit);
}

// Elements that the next character would write, given `limit` more: 0 if none, or FAILED.
static size_t next_length(const struct conversion *job, size_t limit, size_t readable,
                          mbstate_t state) {
    wchar_t spare[MB_LEN_MAX];
    const void *from = *job->from;
    size_t length = job->widens ? convert(true, spare, 1, &from, readable, &state)
                                : convert(false, spare, min_size(limit, sizeof spare), &from,
                                          min_size(readable, 1), &state);
    return length != FAILED && from == NULL ? length + 1 : length;
}

// Converts again from the start, so that the terminator has room and splits no character.
static size_t convert_and_end(const struct conversion *job, size_t fitting, size_t readable) {
    size_t unit = unit_of_side(job->widens);
    size_t length = 0;
    if (fitting > 1) {
        length = convert(job->widens, job->to, fitting - 1, job->from, readable, job->state);
    }
    if (fitting != 0 && length != FAILED) {
        memset((char *)job->to + length * unit, 0, unit);
    }
    return length;
}

static SLOW_PATH size_t convert_cut(const struct conversion *job) {
    size_t unit = unit_of_side(job->widens);
    size_t from_unit = unit_of_side(!job->widens);
    size_t limit = job->to != NULL ? job->limit : UNLIMITED;
    size_t fitting =
        job->to != NULL ? min_size(min_size(limit, job->known), fitting_count(job)) : 0;
    size_t readable = readable_count(job);
    const char *start = *job->from;
    mbstate_t first_state = *job->state;

    size_t length = 0;
    if (job->to == NULL || fitting != 0) {
        length = convert(job->widens, job->to, fitting, job->from, readable, job->state);
    }
    if (length == FAILED || length == limit || (*job->from == NULL && readable != 0)) {
        return length;
    }
    size_t unread =
        job->to != NULL ? readable - (size_t)((const char *)*job->from - start) / from_unit : 0;
    size_t next = unread != 0 ? next_length(job, limit - length, unread, *job->state) : 0;
    if (next == FAILED) {
        return FAILED;
    }
    bool runs_off = next == 0 && readable < job->from_limit && (job->widens || unread == 0);
    if (runs_off) {
        report_runaway(job->call, USE_READ, start, (readable + 1) * from_unit);
    } else if (next == 0) {
        return length;
    } else if (fitting != job->known) {
        report_runaway(job->call, USE_WRITE, job->to, (length + next) * unit);
    }
    if (job->to == NULL) {
        return length;
    }
    *job->from = start;
    *job->state = first_state;
    length = convert_and_end(job, fitting, readable);
    if (runs_off && fitting != 0) {
        *job->from = NULL; // the string ends with its block
        return length;
    }
    return length != 0 ? length : (size_t)fail_with(EFAULT); // or a loop over pieces would spin
}

#define CHECKED_CONVERSION(name, from, from_limit, state, known, ...)               \
    struct conversion job = {CALL(#name),           sizeof *to != 1, to,    limit,  \
                             (const void **)(from), from_limit,      state, known}; \
    return conversion_passes(&job) ? NEXT(name)(__VA_ARGS__) : convert_cut(&job)

// For a caller who gives no state, each function has one of its own, as in glibc.
#define OR_HIDDEN(state)                           \
    ({                                             \
        static mbstate_t hidden_state;             \
        (state) != NULL ? (state) : &hidden_state; \
    })

// NOLINTBEGIN(bugprone-macro-parentheses): `target` and `source` are types
#define GUARD_CONVERSIONS(whole, restartable, counted, target, source)                             \
    FAST_PATH size_t checked_##whole(target *to, const source *from, size_t limit, size_t known) { \
        CHECKED_CONVERSION(whole, &from, UNLIMITED, &(mbstate_t){0}, known, to, from, limit);      \
    }                                                                                              \
    FAST_PATH size_t checked_##restartable(target *to, const source **from, size_t limit,          \
                                           mbstate_t *state, size_t known) {                       \
        state = OR_HIDDEN(state);                                                                  \
        CHECKED_CONVERSION(restartable, from, UNLIMITED, state, known, to, from, limit, state);    \
    }                                                                                              \
    FAST_PATH size_t checked_##counted(target *to, const source **from, size_t count,              \
                                       size_t limit, mbstate_t *state, size_t known) {             \
        state = OR_HIDDEN(state);                                                                  \
        CHECKED_CONVERSION(counted, from, count, state, known, to, from, count, limit, state);     \
    }                                                                                              \
    GUARDED(size_t, whole, target *to, const source *from, size_t limit) {                         \
        return checked_##whole(to, from, limit, UNLIMITED);                                        \
    }                                                                                              \
    GUARDED(size_t, __##whole##_chk, target *to, const source *from, size_t limit, size_t known) { \
        return checked_##whole(to, from, limit, known);                                            \
    }                                                                                              \
    GUARDED(size_t, restartable, target *to, const source **from, size_t limit,                    \
            mbstate_t *state) {                                                                    \
        return checked_##restartable(to, from, limit, state, UNLIMITED);                           \
    }                                                                                              \
    GUARDED(size_t, __##restartable##_chk, target *to, const source **from, size_t limit,          \
            mbstate_t *state, size_t known) {                                                      \
        return checked_##restartable(to, from, limit, state, known);                               \
    }                                                                                              \
    GUARDED(size_t, counted, target *to, const source **from, size_t count, size_t limit,          \
            mbstate_t *state) {                                                                    \
        return checked_##counted(to, from, count, limit, state, UNLIMITED);                        \
    }                                                                                              \
    GUARDED(size_t, __##counted##_chk, target *to, const source **from, size_t count,              \
            size_t limit, mbstate_t *state, size_t known) {                                        \
        return checked_##counted(to, from, count, limit, state, known);                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

GUARD_CONVERSIONS(mbstowcs, mbsrtowcs, mbsnrtowcs, wchar_t, char)
GUARD_CONVERSIONS(wcstombs, wcsrtombs, wcsnrtombs, char, wchar_t)
