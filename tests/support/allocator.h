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
#pragma weak moat_free_sized
#pragma weak moat_free_forever
#pragma weak moat_worth_moving
#pragma weak moat_handle_of
#pragma weak moat_handle_get
#pragma weak moat_heap_create
#pragma weak moat_heap_use
#pragma weak moat_heap_alloc
#pragma weak moat_heap_destroy
#pragma weak moat_heap_protect
#pragma weak moat_heap_conceal
#pragma weak moat_on_violation
#pragma weak moat_try
#pragma weak moat_trace_begin
#pragma weak moat_trace_end
#pragma weak moat_leaks_walk
#pragma weak moat_leaks_print
#pragma weak moat_leaks_free
#pragma weak moat_pointers_to

// "moat", "glibc" or "other", judged by how a fresh block behaves.
const char *serving_allocator(void);
