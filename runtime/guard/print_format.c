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

GUARDED(int, register_printf_specifier, int letter, printf_function *print,
        printf_arginfo_size_function *describe) {
    note((unsigned)letter);
    return NEXT(register_printf_specifier)(letter, print, describe);
}

GUARDED(int, register_printf_function, int letter, printf_function *print,
        printf_arginfo_function *describe) {
    note((unsigned)letter);
    return NEXT(register_printf_function)(letter, print, describe);
}

GUARDED(int, register_printf_modifier, const wchar_t *modifier) {
    note((unsigned)modifier[0]);
    return NEXT(register_printf_modifier)(modifier);
}
