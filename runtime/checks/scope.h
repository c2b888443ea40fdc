// Which object an access is held to. That is the one that its root points into or just past, unless
// the root may be a stray: a pointer that had left its own object when it was stored or passed on.
#pragma once

#include "checks/object.h"
#include "heap/lookup.h"

// For the next two.
struct object object_outside_blocks(const void *address);
struct object scope_beyond(const void *root, const void *address, size_t bytes);

// A stack array may be stale: see frames.h. A coroutine's stack may be a block, and its arrays then
// count as that block.
FAST_PATH struct object object_at(const void *address) {
    struct block block = block_at(address);
    return LIKELY(block.status == BLOCK_LIVE)
               ? (struct object){OBJECT_LIVE, HOME_HEAP, block.start, block.size}
               : object_outside_blocks(address);
}

// The stack array or global at `address`, and never a stale one.
struct object variable_at(const void *address);

// OBJECT_NONE if there is nothing to hold it to. The first page counts as freed.
FAST_PATH struct object scope_of(const void *root, const void *address, size_t bytes) {
    struct object own = object_at(root);
    return LIKELY(object_holds(own, address, bytes)) ? own : scope_beyond(root, address, bytes);
}

// `pointer` has left `origin`, which may be OBJECT_NONE. True if no other stray of this root need
// be noted.
bool scope_note_stray(struct object origin, const void *root, const void *pointer);

// For an access that does not fit an object that scope_of or variable_at gave. The caller adds the
// severity.
struct violation describe_access(struct call call, enum access access, struct object object,
                                 const void *address, size_t bytes);
