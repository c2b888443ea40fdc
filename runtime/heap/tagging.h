// memory_tags=on. A slot has a tag only while the program has it, and all other memory has tag 0.
// So the heap itself works with plain addresses: a block gets its tag as it leaves, and loses it
// as it comes back. Only slots of the default heap have tags.
#pragma once

#include "os/tags.h"
#include "report/violation.h"

// For a new block, or NULL. Gives the pointer that the program must use.
void *tagging_give(void *start);

// `pointer` is anything at all. False, after a report, if it is one to an earlier block in a slot
// that is now live again.
bool tagging_take(const void *pointer, struct call call);
// Undoes that, for a block that stays the program's.
void tagging_give_back(void *pointer);

// Any address as the program must have it. Also for when tags are off.
void *tagging_pointer_to(const void *address);

// The live block that has the tag of `pointer`, among the slots near it; or NULL.
const char *tagging_find_owner(const void *pointer);
