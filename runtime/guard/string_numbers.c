// strtol, strtod and their kin.
#include "guard/number.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

// The remaining arguments go to `parser` after the text and the place for its end.
#define PARSE(name, parser, width, base, ...)                                \
    struct number number;                                                    \
    if (LIKELY(number_fits(&number, text, base, width))) {                   \
        return (parser)(text, (void *)end, ##__VA_ARGS__);                   \
    }                                                                        \
    void *stop = NULL;                                                       \
    __auto_type value = (parser)(number.copy, (void *)&stop, ##__VA_ARGS__); \
    number_finish(&number, stop, end, CALL(name));                           \
    return value

#define INTEGER_AS(symbol, result, name, width)                       \
    GUARDED(result, symbol, const void *text, void **end, int base) { \
        __auto_type parser = NEXT_ONCE(name, next_function(#symbol)); \
        PARSE(#name, parser, width, base, base);                      \
    }
#define INTEGER_L_AS(symbol, result, name, width)                                      \
    GUARDED(result, symbol, const void *text, void **end, int base, locale_t locale) { \
        __auto_type parser = NEXT_ONCE(name, next_function(#symbol));                  \
        PARSE(#name, parser, width, base, base, locale);                               \
    }

// With the form that C23 programs call, which also takes "0b".
#define WITH_C23(define, result, name, width)                                      \
    define(name, result, name, width) define(__isoc23_##name, result, name, width) \
        ONLY_IN_VERSION(__isoc23_##name, "GLIBC_2.38");

#define INTEGER(result, ending)                         \
    WITH_C23(INTEGER_AS, result, strto##ending, NARROW) \
    WITH_C23(INTEGER_AS, result, wcsto##ending, WIDE)
#define INTEGER_WITH_L(result, ending)                        \
    INTEGER(result, ending)                                   \
    WITH_C23(INTEGER_L_AS, result, strto##ending##_l, NARROW) \
    WITH_C23(INTEGER_L_AS, result, wcsto##ending##_l, WIDE)

INTEGER_WITH_L(long, l)
INTEGER_WITH_L(unsigned long, ul)
INTEGER_WITH_L(long long, ll)
INTEGER_WITH_L(unsigned long long, ull)
INTEGER(intmax_t, imax)
INTEGER(uintmax_t, umax)

#define FLOATING_POINT(result, name, width)                                    \
    GUARDED(result, name, const void *text, void **end) {                      \
        __auto_type parser = NEXT(name);                                       \
        PARSE(#name, parser, width, FLOATING);                                 \
    }                                                                          \
    GUARDED(result, name##_l, const void *text, void **end, locale_t locale) { \
        __auto_type parser = NEXT(name##_l);                                   \
        PARSE(#name "_l", parser, width, FLOATING, locale);                    \
    }

FLOATING_POINT(float, strtof, NARROW)
FLOATING_POINT(double, strtod, NARROW)
FLOATING_POINT(long double, strtold, NARROW)
FLOATING_POINT(float, wcstof, WIDE)
FLOATING_POINT(double, wcstod, WIDE)
FLOATING_POINT(long double, wcstold, WIDE)

#define WHOLE_TEXT(result, name, base)                                                    \
    GUARDED(result, name, const char *text) {                                             \
        struct number number;                                                             \
        if (LIKELY(number_fits(&number, text, base, NARROW))) {                           \
            return NEXT(name)(text);                                                      \
        }                                                                                 \
        char *stop = NULL;                                                                \
        result value = (base) == FLOATING ? (result)NEXT(strtod)(number.copy, &stop)      \
                                          : (result)NEXT(strtol)(number.copy, &stop, 10); \
        number_finish(&number, stop, NULL, CALL(#name));                                  \
        return value;                                                                     \
    }

WHOLE_TEXT(int, atoi, 10)
WHOLE_TEXT(long, atol, 10)
WHOLE_TEXT(long long, atoll, 10)
WHOLE_TEXT(double, atof, FLOATING)
