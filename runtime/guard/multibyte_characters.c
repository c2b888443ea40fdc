// One wide character to its bytes. A part of a character is of no use, so it is all or nothing.
#include "guard/arguments.h"

#include <limits.h>
#include <stdlib.h>
#include <wchar.h>

// `length` is what the conversion into `made` gave: negative if it failed.
static ssize_t deliver_character(struct call call, char *to, size_t known, const char *made,
                                 ssize_t length) {
    size_t room = heap_room_for(to);
    if (length < 0 || deliver_if_room(to, min_size(room, known), made, (size_t)length)) {
        return length;
    }
    if ((size_t)length > known) {
        refuse_fortified(to, (size_t)length, known, NARROW, call);
    } else {
        report_overreach(call, USE_WRITE, to, (size_t)length);
    }
    return fail_with(EFAULT);
}

FAST_PATH bool any_character_fits(const char *to, size_t known) {
    return to == NULL || min_size(heap_room_for(to), known) >= MB_LEN_MAX;
}

FAST_PATH size_t checked_wcrtomb(char *to, wchar_t character, mbstate_t *state, size_t known) {
    if (any_character_fits(to, known)) {
        return NEXT(wcrtomb)(to, character, state);
    }
    char made[MB_LEN_MAX];
    ssize_t length = (ssize_t)NEXT(wcrtomb)(made, character, state);
    return (size_t)deliver_character(CALL("wcrtomb"), to, known, made, length);
}

FAST_PATH int checked_wctomb(char *to, wchar_t character) {
    if (any_character_fits(to, UNLIMITED)) {
        return NEXT(wctomb)(to, character);
    }
    char made[MB_LEN_MAX];
    return (int)deliver_character(CALL("wctomb"), to, UNLIMITED, made,
                                  NEXT(wctomb)(made, character));
}

GUARDED(size_t, wcrtomb, char *to, wchar_t character, mbstate_t *state) {
    return checked_wcrtomb(to, character, state, UNLIMITED);
}

GUARDED(size_t, __wcrtomb_chk, char *to, wchar_t character, mbstate_t *state, size_t known) {
    return checked_wcrtomb(to, character, state, known);
}

GUARDED(int, wctomb, char *to, wchar_t character) {
    return checked_wctomb(to, character);
}

GUARDED(int, __wctomb_chk, char *to, wchar_t character, size_t known) {
    size_t longest = MB_CUR_MAX;
    if (LIKELY(longest <= known)) {
        return checked_wctomb(to, character);
    }
    refuse_fortified(to, longest, known, NARROW, CALL("wctomb"));
    char made[MB_LEN_MAX];
    int length = NEXT(wctomb)(made, character);
    size_t room = min_size(room_for(to), known);
    return length < 0 || deliver_if_room(to, room, made, (size_t)length) ? length
                                                                         : fail_with(EFAULT);
}
