// Orders that depend on more than the first difference, so that each string is checked whole.
#include "guard/extent.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

// 0 if both strings end in their room. Otherwise the order, in which a cut one is the lesser.
static int order_of_cut(const void *one, const void *other, enum width width, struct call call) {
    bool is_cut = measure_string(one, UNLIMITED, width, call).is_cut;
    bool other_is_cut = measure_string(other, UNLIMITED, width, call).is_cut;
    return is_cut ? -1 : other_is_cut;
}

// NOLINTBEGIN(bugprone-macro-parentheses): an argument list
#define COLLATES(name, width, arguments, ...)                               \
    GUARDED(int, name, const void *one, const void *other, ##__VA_ARGS__) { \
        int order = order_of_cut(one, other, width, CALL(#name));           \
        return UNLIKELY(order != 0) ? order : NEXT(name) arguments;         \
    }
// NOLINTEND(bugprone-macro-parentheses)

COLLATES(strverscmp, NARROW, (one, other))
COLLATES(strcoll, NARROW, (one, other))
COLLATES(wcscoll, WIDE, (one, other))
COLLATES(strcoll_l, NARROW, (one, other, locale), locale_t locale)
COLLATES(wcscoll_l, WIDE, (one, other, locale), locale_t locale)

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
