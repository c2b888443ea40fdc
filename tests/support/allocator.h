// Who serves malloc in this process, and Moat's API for programs that are not linked to it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include <moat.h>

// Null unless Moat is in the process, so one binary runs on both allocators.
#pragma weak moat_room
#pragma weak moat_freeable
#pragma weak moat_verify
#pragma weak moat_set

// "moat", "glibc" or "other", judged by how a fresh block behaves.
const char *serving_allocator(void);
