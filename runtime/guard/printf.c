// The printf family's names. Reports use the name that the program's source has.
#include "guard/print.h"
#include "heap/private.h"

#include <errno.h>
#include <obstack.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>

int __vfprintf_chk(FILE *stream, int flag, const char *format, va_list arguments);
int __vfwprintf_chk(FILE *stream, int flag, const wchar_t *format, va_list arguments);
int __vdprintf_chk(int descriptor, int flag, const char *format, va_list arguments);
int __vasprintf_chk(char **result, int flag, const char *format, va_list arguments);
int __obstack_vprintf_chk(struct obstack *obstack, int flag, const char *format, va_list arguments);
void __vsyslog_chk(int priority, int flag, const char *format, va_list arguments);

#define FORWARD(name, where)                                                                 \
    (printing->is_fortified ? NEXT(__##name##_chk)(where, printing->flag, format, arguments) \
                            : NEXT(name)(where, format, arguments))

static int to_stream(struct printing *printing, const void *format, va_list arguments) {
    return FORWARD(vfprintf, printing->target);
}

static int to_wide_stream(struct printing *printing, const void *format, va_list arguments) {
    return FORWARD(vfwprintf, printing->target);
}

static int to_descriptor(struct printing *printing, const void *format, va_list arguments) {
    return FORWARD(vdprintf, printing->number);
}

static int to_obstack(struct printing *printing, const void *format, va_list arguments) {
    return FORWARD(obstack_vprintf, printing->target);
}

static int to_log(struct printing *printing, const void *format, va_list arguments) {
    FORWARD(vsyslog, printing->number);
    return 0;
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
    int length = FORWARD(vasprintf, printing->target);
    return length >= 0 && thread_heap != NULL ? move_to_thread_heap(printing->target, length)
                                              : length;
}

#define LIST(...) __VA_ARGS__

// Defines a function and its v form. `head` is the parameters before the format, each with its
// comma, and the rest are fields of the struct printing.
#define PAIR(name, v_name, shown, v_shown, run, head, ...)                  \
    GUARDED(int, v_name, LIST head const void *format, va_list arguments) { \
        struct printing printing = {.call = CALL(#v_shown), __VA_ARGS__};   \
        return run(&printing, format, arguments);                           \
    }                                                                       \
    GUARDED(int, name, LIST head const void *format, ...) {                 \
        struct printing printing = {.call = CALL(#shown), __VA_ARGS__};     \
        va_list arguments;                                                  \
        va_start(arguments, format);                                        \
        int result = run(&printing, format, arguments);                     \
        va_end(arguments);                                                  \
        return result;                                                      \
    }

// Each also defines the _chk forms.
#define PRINTF(name, v_name, head, ...)                                                         \
    PAIR(name, v_name, name, v_name, print_checked, head, __VA_ARGS__)                          \
    PAIR(__##name##_chk, __##v_name##_chk, name, v_name, print_checked, (LIST head int flag, ), \
         .is_fortified = true, .flag = flag, __VA_ARGS__)

#define SPRINTF(name, v_name, head, ...)                                                           \
    PAIR(name, v_name, name, v_name, print_to_buffer, head, .known = UNLIMITED, __VA_ARGS__)       \
    PAIR(__##name##_chk, __##v_name##_chk, name, v_name, print_to_buffer,                          \
         (LIST head int flag, size_t known, ), .is_fortified = true, .flag = flag, .known = known, \
         __VA_ARGS__)

// clang-format off
PRINTF(printf, vprintf, (), .print = to_stream, .width = NARROW, .target = stdout)
PRINTF(fprintf, vfprintf, (FILE *stream,), .print = to_stream, .width = NARROW, .target = stream)
PRINTF(wprintf, vwprintf, (), .print = to_wide_stream, .width = WIDE, .target = stdout)
PRINTF(fwprintf, vfwprintf, (FILE *stream,), .print = to_wide_stream, .width = WIDE, .target = stream)
PRINTF(dprintf, vdprintf, (int file,), .print = to_descriptor, .width = NARROW, .number = file)
PRINTF(syslog, vsyslog, (int priority,), .print = to_log, .width = NARROW, .number = priority)
PRINTF(asprintf, vasprintf, (char **place,), .print = to_new_block, .width = NARROW, .target = place)
PRINTF(obstack_printf, obstack_vprintf, (struct obstack *obstack,),
       .print = to_obstack, .width = NARROW, .target = obstack)

SPRINTF(sprintf, vsprintf, (char *buffer,), .width = NARROW, .target = buffer, .limit = UNLIMITED)
SPRINTF(snprintf, vsnprintf, (char *buffer, size_t limit,),
        .width = NARROW, .target = buffer, .has_limit = true, .limit = limit)
SPRINTF(swprintf, vswprintf, (wchar_t *buffer, size_t limit,),
        .width = WIDE, .target = buffer, .has_limit = true, .limit = limit)
// clang-format on
