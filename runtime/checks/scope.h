// Which object an access is held to. That is the one that its root points into or just past, unless
// the root may be a stray: a pointer that had left its own object when it was stored or passed on.
#pragma once

#include "checks/object.h"

// A stack array may be stale: see frames.h.
struct object object_at(const void *address);
// The stack array or global at `address`, and never a stale one.
struct object variable_at(const void *address);

// OBJECT_NONE if there is nothing to hold it to. The first page counts as freed.
struct object scope_of(const void *root, const void *address, size_t bytes);

// `pointer` has left `origin`, which may be OBJECT_NONE. True if no other stray of this root need
// be noted.
bool scope_note_stray(struct object origin, const void *root, const void *pointer);

// For a report on an object that scope_of or variable_at gave.
struct subject subject_of(struct object object, const void *address, size_t bytes);
