/* Moat's C interface. Link with -lmoat. */
#ifndef MOAT_H
#define MOAT_H

#include <stdbool.h>
#include <stddef.h>

/* These functions look only at the address, so GCC need not warn about what it points to. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define MOAT_ADDRESS_ONLY __attribute__((access(none, 1)))
#else
#define MOAT_ADDRESS_ONLY
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct moat_heap moat_heap;

/* The bytes from p to the end of the live block that it points into. 0 anywhere else in the heap,
   and SIZE_MAX outside it. Takes any pointer and no lock, and is safe in a signal handler. */
MOAT_ADDRESS_ONLY size_t moat_room(const void *p);

/* Whether p is the start of a live block. False for NULL. As safe as moat_room. */
MOAT_ADDRESS_ONLY bool moat_freeable(const void *p);

/* Changes options, given as in MOAT_OPTIONS, for all threads. heap must be NULL, the default heap.
   Returns 0; or names each bad entry on standard error, changes nothing, and returns EINVAL. */
int moat_set(moat_heap *heap, const char *options);

/* Checks every live block, and returns how many are damaged. Reports the first 16, and aborts only
   with on_error=abort. Other threads may go on allocating. */
size_t moat_verify(void);

#ifdef __cplusplus
}
#endif

#undef MOAT_ADDRESS_ONLY

#endif
