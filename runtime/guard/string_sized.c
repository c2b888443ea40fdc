// strlcpy and its kin, which came with glibc 2.38.
#include "guard/extent.h"

// glibc's _chk forms judge the size that they are given, and not what they write.
static size_t usable_size(void *to, size_t size, size_t known, enum width width, struct call call) {
    if (UNLIKELY(size > known)) {
        refuse_fortified(to, size, known, width, call);
        return min_size(known, character_room(to, width));
    }
    return size;
}

// Returns the length that the whole result would have.
static size_t put_sized(void *to, const void *from, size_t size, size_t known, bool appends,
                        enum width width, struct call call) {
    size_t length = measure_string(from, UNLIMITED, width, call).length;
    size = usable_size(to, size, known, width, call);
    size_t kept = appends ? length_up_to(to, min_size(size, character_room(to, width)), width) : 0;
    if (kept < size) {
        put_string(to, kept, from, min_size(length, size - kept - 1), UNLIMITED, width, call);
    }
    return kept + length;
}

#define SIZED(name, appends, width)                                                       \
    WITH_CHK(size_t, name, put_sized(to, from, size, known, appends, width, CALL(#name)), \
             void *to, const void *from, size_t size)                                     \
    ONLY_IN_VERSION(name, "GLIBC_2.38");                                                  \
    ONLY_IN_VERSION(__##name##_chk, "GLIBC_2.38");

SIZED(strlcpy, false, NARROW)
SIZED(strlcat, true, NARROW)
SIZED(wcslcpy, false, WIDE)
SIZED(wcslcat, true, WIDE)
