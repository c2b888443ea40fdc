// What the wrappers of streams share. A function needs the stream locked unless it says otherwise.
#pragma once

#include "guard/characters.h"

#include <errno.h>
#include <stdio.h>

// The next character, which stays unread. WEOF at the end and on an error.
static inline wint_t peek_stream(FILE *stream, enum width width) {
    if (width == WIDE) {
        return ungetwc(getwc_unlocked(stream), stream);
    }
    return (wint_t)ungetc(getc_unlocked(stream), stream);
}

// Makes a call fail for want of room. A reader also sees the end of the file until clearerr,
// because nothing is consumed, and a loop that waits for the end would never get there.
static inline void fail_stream(FILE *stream, enum use use) {
    stream->_flags |= _IO_ERR_SEEN | (use == USE_RECEIVE ? _IO_EOF_SEEN : 0);
    errno = EFAULT;
}

// The same, for a caller that does not hold the lock. The _unlocked forms must not take it.
static inline void lock_and_fail_stream(FILE *stream, enum use use, bool locks) {
    if (locks) {
        flockfile(stream);
    }
    fail_stream(stream, use);
    if (locks) {
        funlockfile(stream);
    }
}

// What fread or fwrite is asked for. A product that overflows is more than any block has.
FAST_PATH size_t items_bytes(size_t size, size_t count) {
    size_t bytes;
    return __builtin_mul_overflow(size, count, &bytes) ? SIZE_MAX : bytes;
}
