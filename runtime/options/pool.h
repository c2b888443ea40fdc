// Values that are text. Each is kept for good and never changes, so `struct options` needs only its
// place, and any thread may read it without a lock.
#pragma once

#include "options/slice.h"
#include "os/text.h"

enum { POOL_BYTES = 64 * 1024 };

// Adds a value as it was meant: "\," becomes a comma.
void add_unescaped(struct text *text, struct slice typed);

// Gives `text` a place, which is below POOL_BYTES and not 0. Returns as an option_parser does.
const char *pool_keep(const struct text *text, size_t *place);
const char *pool_at(size_t place);
