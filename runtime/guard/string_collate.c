// Orders that may depend on more than the first difference.
#include "guard/characters.h"

#include <ctype.h>
#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>

// How far the order is known to be read. A locale's rules make several passes over both strings.
enum reach { TO_DIFFERENCE, THROUGH_DIGITS, WHOLE };

static enum reach reach_of(const char *rule_count) {
    return (uint32_t)(uintptr_t)rule_count == 0 ? TO_DIFFERENCE : WHOLE; // a number, in a pointer
}

#define THREAD_REACH reach_of(nl_langinfo(_NL_COLLATE_NRULES))
#define LOCALE_REACH reach_of(nl_langinfo_l(_NL_COLLATE_NRULES, locale))

static bool is_decided_within(size_t count, const void *one, const void *other, enum reach reach,
                              enum width width) {
    bool has_differed = false;
    for (size_t index = 0; index < count && reach != WHOLE; index++) {
        wchar_t next = character_at(one, index, width);
        wchar_t other_next = character_at(other, index, width);
        has_differed |= next != other_next;
        if (has_differed && (reach == TO_DIFFERENCE || !isdigit(next) || !isdigit(other_next))) {
            return true;
        }
    }
    return false;
}

// For two strings of which one has no end in its room. 0 if glibc may be asked. Otherwise
// the order, in which a cut one is the lesser.
SLOW_PATH static int order_of_cut(const void *one, const void *other, enum reach reach,
                                  enum width width, struct call call) {
    size_t count = min_size(character_room(one, width), character_room(other, width));
    if (is_decided_within(count, one, other, reach, width)) {
        // On AArch64, glibc's strcmp reads on a little past the difference.
        return reach != TO_DIFFERENCE ? 0
               : width == NARROW      ? ROUTINE(strncmp)(one, other, count)
                                      : NEXT(wcsncmp)(one, other, count);
    }
    size_t limit = reach == WHOLE ? UNLIMITED : count + 1;
    bool is_cut = measure_string(one, limit, width, call).is_cut;
    bool other_is_cut = measure_string(other, limit, width, call).is_cut;
    return is_cut ? -1 : other_is_cut;
}

// NOLINTBEGIN(bugprone-macro-parentheses): an argument list
#define COLLATES(name, width, reach, arguments, ...)                                              \
    GUARDED(int, name, const void *one, const void *other, ##__VA_ARGS__) {                       \
        bool both_end =                                                                           \
            ends_within(one, width, room_for(one)) && ends_within(other, width, room_for(other)); \
        int order = LIKELY(both_end) ? 0 : order_of_cut(one, other, reach, width, CALL(#name));   \
        return UNLIKELY(order != 0) ? order : NEXT(name) arguments;                               \
    }
// NOLINTEND(bugprone-macro-parentheses)

COLLATES(strverscmp, NARROW, THROUGH_DIGITS, (one, other))
COLLATES(strcoll, NARROW, THREAD_REACH, (one, other))
COLLATES(wcscoll, WIDE, THREAD_REACH, (one, other))
COLLATES(strcoll_l, NARROW, LOCALE_REACH, (one, other, locale), locale_t locale)
COLLATES(wcscoll_l, WIDE, LOCALE_REACH, (one, other, locale), locale_t locale)

typedef size_t transformation(void *to, const void *from, size_t size, locale_t locale);

static size_t transform(transformation *routine, void *to, const void *from, size_t size,
                        locale_t locale, enum width width, struct call call) {
    struct extent source = measure_string(from, UNLIMITED, width, call);
    void *ended = NULL;
    if (UNLIKELY(source.is_cut)) {
        ended = duplicate_string(from, source.length, width, call);
        from = ended != NULL ? ended : L"";
    }
    size_t admitted = size;
    bool is_blocked = false;
    if (UNLIKELY(size > character_room(to, width))) {
        size_t count = min_size(size, routine(NULL, from, 0, locale) + 1);
        admitted = admit_write(to, count, UNLIMITED, width, call);
        is_blocked = admitted < count;
    }
    size_t length = routine(to, from, admitted, locale);
    if (is_blocked && admitted != 0) {
        end_string_at(to, admitted - 1, width);
    }
    free(ended);
    return length;
}

// NOLINTBEGIN(bugprone-macro-parentheses): an argument list
#define TRANSFORMS(name, width, arguments, given_locale, ...)                           \
    static size_t by_##name(void *to, const void *from, size_t size, locale_t locale) { \
        (void)locale;                                                                   \
        return NEXT(name) arguments;                                                    \
    }                                                                                   \
    GUARDED(size_t, name, void *to, const void *from, size_t size, ##__VA_ARGS__) {     \
        return transform(by_##name, to, from, size, given_locale, width, CALL(#name));  \
    }
// NOLINTEND(bugprone-macro-parentheses)

TRANSFORMS(strxfrm, NARROW, (to, from, size), NULL)
TRANSFORMS(wcsxfrm, WIDE, (to, from, size), NULL)
TRANSFORMS(strxfrm_l, NARROW, (to, from, size, locale), locale, locale_t locale)
TRANSFORMS(wcsxfrm_l, WIDE, (to, from, size, locale), locale, locale_t locale)

// The names that the C++ runtime calls.
GUARDED_ALIAS(__strcoll_l, strcoll_l);
GUARDED_ALIAS(__wcscoll_l, wcscoll_l);
GUARDED_ALIAS(__strxfrm_l, strxfrm_l);
GUARDED_ALIAS(__wcsxfrm_l, wcsxfrm_l);
