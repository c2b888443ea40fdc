#include "guard/extent.h"

#include <stdlib.h>

EXPORT __attribute__((noreturn)) void __chk_fail(void);

void report_read_beyond(struct call call, const void *text, size_t room, enum width width) {
    report_runaway(call, USE_READ, text, (room + 1) * width);
}

struct extent measure_string(const void *text, size_t limit, enum width width, struct call call) {
    size_t room = character_room(text, width);
    size_t length = length_up_to(text, min_size(room, limit), width);
    bool is_cut = length == room && room < limit;
    if (UNLIKELY(is_cut)) {
        report_read_beyond(call, text, room, width);
    }
    return (struct extent){length, is_cut};
}

void refuse_fortified(void *to, size_t count, size_t known, enum width width, struct call call) {
    // Before start-up every option reads as off.
    if (!setting(OPTION_CHECK_LIBC)) {
        __chk_fail();
    }
    report_fortified(call, USE_WRITE, to, bytes_in(count, width), bytes_in(known, width));
}

size_t admit_write(void *to, size_t count, size_t known, enum width width, struct call call) {
    size_t room = character_room(to, width);
    if (UNLIKELY(count > known)) {
        refuse_fortified(to, count, known, width, call);
    } else if (UNLIKELY(count > room)) {
        report_overreach(call, USE_WRITE, to, bytes_in(count, width));
    }
    return min_size(count, min_size(room, known));
}

void *put_string(void *to, size_t kept, const void *from, size_t length, size_t known,
                 enum width width, struct call call) {
    size_t admitted = admit_write(to, kept + length + 1, known, width, call);
    if (UNLIKELY(admitted == 0)) {
        return to;
    }
    size_t end = admitted - 1;
    ROUTINE(memmove)(advanced(to, kept, width), from, excess_over(end, kept) * width);
    end_string_at(to, end, width);
    return advanced(to, end, width);
}

void *duplicate_string(const void *text, size_t limit, enum width width, struct call call) {
    size_t length = measure_string(text, limit, width, call).length;
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): no string is SIZE_MAX long
    void *copy = malloc((length + 1) * width);
    if (UNLIKELY(copy == NULL)) {
        return NULL;
    }
    end_string_at(copy, length, width);
    return ROUTINE(memmove)(copy, text, length * width);
}
