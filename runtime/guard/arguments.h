// Checks on the arguments of system calls, and of functions that have a way to fail.
#pragma once

#include "guard/extent.h"

#include <errno.h>

// Sets errno and gives -1.
static inline int fail_with(int error) {
    errno = error;
    return -1;
}

// For a call that is a cancellation point even when it fails. Sets EFAULT and gives -1.
int fail_cancellably(void);

// For what is of no use in part. False, after a report, unless all `bytes` have room.
FAST_PATH bool has_room(struct call call, enum use use, const void *pointer, size_t bytes) {
    if (LIKELY(bytes <= heap_room_for(pointer))) {
        return true;
    }
    report_overreach(call, use, pointer, bytes);
    return false;
}

// The same for a string and its terminator.
bool has_end(struct call call, enum use use, const void *string, enum width width);

// The limit that a _chk form goes on with. Both numbers count elements of `size` bytes.
FAST_PATH size_t known_count(struct call call, void *pointer, size_t limit, size_t known,
                             size_t size) {
    if (LIKELY(limit <= known)) {
        return limit;
    }
    refuse_fortified(pointer, min_size(limit, SIZE_MAX / size) * size, known * size, NARROW, call);
    return known;
}

#define KNOWN_BYTES(name, pointer, limit, known) known_count(CALL(name), pointer, limit, known, 1)

// Whether Moat may read a record that the program meant for the kernel, which answers a wild
// pointer with EFAULT. `proven_page` starts as 0, and saves asking twice in one call.
bool can_inspect(const void *record, size_t bytes, uintptr_t *proven_page);

// Memory for one call, where the stack may be too small. NULL, with errno, if there is none.
// Release it before a report, which may not return.
void *scratch_map(size_t bytes);
void scratch_unmap(void *scratch, size_t bytes);

// Copies a result that was made elsewhere, and gives true, if all of it has room.
bool deliver_if_room(void *to, size_t room, const void *result, size_t bytes);

// Reports a string of `bytes` that has no room, and leaves an empty one: a part of a name would
// name something else. Sets errno to `too_small`, or to EFAULT if there is no room at all.
void refuse_string(struct call call, char *to, size_t room, size_t bytes, int too_small);
