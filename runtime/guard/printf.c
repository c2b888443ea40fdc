// The printf family's names. Reports use the name that the program's source has.
#include "guard/print.h"
#include "guard/quick.h"
#include "heap/private.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

int __vasprintf_chk(char **result, int flag, const char *format, va_list arguments);

#define LIST(...) __VA_ARGS__

// `types` and `where` are what comes before the flag or the format, each with its comma.
#define FORWARD(types, where)                                                                   \
    (printing->is_fortified ? ((int (*)(LIST types int, const void *, va_list))printing->next)( \
                                  LIST where printing->flag, format, arguments)                 \
                            : ((int (*)(LIST types const void *, va_list))printing->next)(      \
                                  LIST where format, arguments))

static int to_stdout(struct printing *printing, const void *format, va_list arguments) {
    return FORWARD((), ());
}

static int to_target(struct printing *printing, const void *format, va_list arguments) {
    return FORWARD((void *, ), (printing->target, ));
}

static int to_number(struct printing *printing, const void *format, va_list arguments) {
    return FORWARD((int, ), (printing->number, ));
}

// What glibc allocates stays on the default heap, but this block is the caller's.
static int move_to_thread_heap(char **place, int length) {
    size_t bytes = (size_t)length + 1;
    char *copy = malloc(bytes);
    if (copy != NULL) {
        ROUTINE(memmove)(copy, *place, bytes);
    }
    ROUTINE(memset)(*place, 0, bytes);
    free(*place);
    *place = copy;
    return copy != NULL ? length : -1;
}

static int to_new_block(struct printing *printing, const void *format, va_list arguments) {
    if (UNLIKELY(room_for(printing->target) < sizeof(char *))) {
        report_overreach(printing->call, USE_WRITE, printing->target, sizeof(char *));
        errno = EFAULT;
        return -1;
    }
    int length = to_target(printing, format, arguments);
    return length >= 0 && thread_heap != NULL ? move_to_thread_heap(printing->target, length)
                                              : length;
}

static bool is_replaced(const char *name) {
    return next_function(name) != libc_function(name);
}

// C cannot pass a call on to a variadic function, so Moat calls the v form. If a library behind it
// replaces only the variadic one, this stands in for the v form, and hands over the finished text.
#define BY_TEXT(name, head, passed, flag)                                                \
    static int name##_by_text(LIST head const void *format, va_list arguments) {         \
        int (*put)(LIST head const char *format, ...) = next_function(#name);            \
        char *text = NULL;                                                               \
        int length = NEXT(__vasprintf_chk)(&text, flag, format, arguments);              \
        int result = length;                                                             \
        for (int start = 0, end = -1; (end < 0 || start < length) && result >= 0;        \
             start = end + 1) {                                                          \
            end = start + (int)ROUTINE(strlen)(text + start);                            \
            result = put(LIST passed end == length ? "%s" : "%s%c", text + start, '\0'); \
        }                                                                                \
        free(length >= 0 ? text : NULL);                                                 \
        return result < 0 ? result : length;                                             \
    }

// What a variadic function goes on to.
#define V_FORM(name, v_name) next_function(#v_name)
#define V_FORM_OR_TEXT(name, v_name) \
    (is_replaced(#name) && !is_replaced(#v_name) ? (void *)name##_by_text : next_function(#v_name))

// The rest are fields of the struct printing, which only the full check needs.
#define PRINT(v_name, lookup, passed, is_plain, run, ...)                        \
    ({                                                                           \
        __auto_type next = NEXT_ONCE(guarded_##v_name, lookup);                  \
        LIKELY((is_plain) && print_passes(format, arguments, NULL))              \
        ? next(LIST passed format, arguments)                                    \
        : run(&(struct printing){.next = next, __VA_ARGS__}, format, arguments); \
    })

// Defines a function and its v form. `head` is the parameters before the format, each with its
// comma, and `passed` their names. `is_plain`: a narrow format, and a target that needs no care.
#define PAIR(name, v_name, shown, v_shown, lookup, head, passed, is_plain, run, ...) \
    GUARDED(int, v_name, LIST head const void *format, va_list arguments) {          \
        return PRINT(v_name, next_function(#v_name), passed, is_plain, run,          \
                     .call = CALL(#v_shown), __VA_ARGS__);                           \
    }                                                                                \
    GUARDED(int, name, LIST head const void *format, ...) {                          \
        va_list arguments;                                                           \
        va_start(arguments, format);                                                 \
        int result = PRINT(v_name, lookup(name, v_name), passed, is_plain, run,      \
                           .call = CALL(#shown), __VA_ARGS__);                       \
        va_end(arguments);                                                           \
        return result;                                                               \
    }

// Each also defines the _chk forms.
#define PRINTF(name, v_name, lookup, head, passed, is_plain, ...)                                \
    PAIR(name, v_name, name, v_name, lookup, head, passed, is_plain, print_checked, __VA_ARGS__) \
    PAIR(__##name##_chk, __##v_name##_chk, name, v_name, lookup, (LIST head int flag, ),         \
         (LIST passed flag, ), is_plain, print_checked, .is_fortified = true, .flag = flag,      \
         __VA_ARGS__)

#define OUTPUT(name, head, passed, ...)                                         \
    BY_TEXT(name, head, passed, 0)                                              \
    BY_TEXT(__##name##_chk, (LIST head int flag, ), (LIST passed flag, ), flag) \
    PRINTF(name, v##name, V_FORM_OR_TEXT, head, passed, true, .width = NARROW, __VA_ARGS__)

#define SPRINTF(name, head, passed, fits, ...)                                                  \
    PAIR(name, v##name, name, v##name, V_FORM, head, passed, fits(UNLIMITED), print_to_buffer,  \
         .known = UNLIMITED, .target = buffer, __VA_ARGS__)                                     \
    PAIR(__##name##_chk, __v##name##_chk, name, v##name, V_FORM,                                \
         (LIST head int flag, size_t known, ), (LIST passed flag, known, ), fits(known),        \
         print_to_buffer, .is_fortified = true, .flag = flag, .known = known, .target = buffer, \
         __VA_ARGS__)

#define ANY_LENGTH_FITS(known) ((known) == UNLIMITED && quick_room(buffer) == QUICKLY_UNLIMITED)
#define LIMIT_FITS(known) (limit <= (known) && (limit == 0 || surely_fits(buffer, limit)))
#define NEVER(known) false

// clang-format off
OUTPUT(printf, (), (), .print = to_stdout)
OUTPUT(fprintf, (FILE *stream,), (stream,), .print = to_target, .target = stream)
OUTPUT(dprintf, (int file,), (file,), .print = to_number, .number = file)
OUTPUT(syslog, (int priority,), (priority,), .print = to_number, .number = priority)

PRINTF(wprintf, vwprintf, V_FORM, (), (), false, .print = to_stdout, .width = WIDE)
PRINTF(fwprintf, vfwprintf, V_FORM, (FILE *stream,), (stream,), false,
       .print = to_target, .width = WIDE, .target = stream)
PRINTF(asprintf, vasprintf, V_FORM, (char **place,), (place,), false,
       .print = to_new_block, .width = NARROW, .target = place)
PRINTF(obstack_printf, obstack_vprintf, V_FORM, (void *obstack,), (obstack,), true,
       .print = to_target, .width = NARROW, .target = obstack)

SPRINTF(sprintf, (char *buffer,), (buffer,), ANY_LENGTH_FITS, .width = NARROW, .limit = UNLIMITED)
SPRINTF(snprintf, (char *buffer, size_t limit,), (buffer, limit,), LIMIT_FITS,
        .width = NARROW, .has_limit = true, .limit = limit)
SPRINTF(swprintf, (wchar_t *buffer, size_t limit,), (buffer, limit,), NEVER,
        .width = WIDE, .has_limit = true, .limit = limit)
// clang-format on
