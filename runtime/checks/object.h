// Whatever checked code knows the bounds of: a block, a global or a stack array.
#pragma once

#include "moat/checked_code.h"
#include "report/violation.h"

struct object {
    enum { OBJECT_NONE, OBJECT_FREED, OBJECT_LIVE } status;
    enum home home;
    char *start;
    size_t size;
};

// With the spare bytes after it, to the end of a granule.
static inline size_t padded_size(size_t size) {
    return round_up(size + 1, MOAT_GRANULE);
}

FAST_PATH bool object_holds(struct object object, const void *address, size_t bytes) {
    size_t offset = (uintptr_t)address - (uintptr_t)object.start;
    return object.status == OBJECT_LIVE && offset <= object.size && bytes <= object.size - offset;
}
