// A program may redefine any conversion, even %s or %b, and give it other arguments.
#include "guard/print_format.h"

#include <printf.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

uint64_t registered_letters[2];

// The program itself orders a registration before the calls that use it.
static void note(unsigned letter) {
    if (letter < CHAR_BIT * sizeof registered_letters) {
        __atomic_fetch_or(&registered_letters[letter / 64], 1ULL << letter % 64, __ATOMIC_RELAXED);
    }
}

static bool has_modifiers;

// libquadmath and its kin register every floating letter, but claim it only after their modifier.
static bool still_takes_double(int letter) {
    int type = PA_INT;
    char format[] = {'%', (char)letter, '\0'};
    return PEEK(has_modifiers) && print_kind_of((unsigned)letter, PLAIN) == PRINTS_DOUBLE &&
           parse_printf_format(format, 1, &type) == 1 && type == PA_DOUBLE;
}

GUARDED(int, register_printf_specifier, int letter, printf_function *print,
        printf_arginfo_size_function *describe) {
    int result = NEXT(register_printf_specifier)(letter, print, describe);
    if (!still_takes_double(letter)) {
        note((unsigned)letter);
    }
    return result;
}

GUARDED(int, register_printf_function, int letter, printf_function *print,
        printf_arginfo_function *describe) {
    note((unsigned)letter);
    return NEXT(register_printf_function)(letter, print, describe);
}

GUARDED(int, register_printf_modifier, const wchar_t *modifier) {
    note((unsigned)modifier[0]);
    POKE(has_modifiers, true);
    return NEXT(register_printf_modifier)(modifier);
}
