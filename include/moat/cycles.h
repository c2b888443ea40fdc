/* Counted objects, and a collector for their cycles. Link with -lmoat. C++ has moat/cycles.hpp.

   A collector and its objects are for one thread at a time: nothing here locks or is atomic. */
#ifndef MOAT_CYCLES_H
#define MOAT_CYCLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct moat_collector moat_collector;

/* ---- Objects ---- */

typedef void moat_edge_visitor(const void *target, void *context);

/* It must outlive its objects. Each function may be NULL, and must return: no throw, no longjmp. */
typedef struct moat_object_type {
    size_t size;      /* sizeof(moat_object_type), since later releases may add fields */
    const char *name; /* for messages and DOT */
    /* Calls visit(target, context) once for each counted reference that the object owns, and
       changes nothing. A target may be NULL. Without this, the type takes no part in collection. */
    void (*traverse)(const void *object, moat_edge_visitor *visit, void *context);
    /* Releases and forgets those references. It may run more than once. traverse requires it. */
    void (*unlink)(void *object);
    /* Runs when the count is 0, and releases all that the object still holds. If it retains the
       object, that lives on. The default is unlink. */
    void (*destroy)(void *object);
    /* Gives the memory back after that. The default is free. */
    void (*deallocate)(void *object);
} moat_object_type;

/* The first member of every object. Its fields are Moat's, and it must not be moved. */
typedef struct moat_object {
    void *owner;
    uint32_t count;
    uint32_t state;
    const moat_object_type *type;
    struct moat_object *next;
    struct moat_object *previous;
} moat_object;

/* Gives the object a count of 1. It must be fit to traverse by the next collection. 0 or EINVAL. */
int moat_object_init(void *object, const moat_object_type *type, moat_collector *collector);

/* These four take NULL, and do nothing. */

/* Returns the object. A count that reaches UINT32_MAX stays there for ever. */
void *moat_object_retain(void *object);
/* For a pointer that is not counted: NULL if the object is dying or known to be garbage. */
void *moat_object_try_retain(void *object);
void moat_object_release(void *object);
/* After you move a reference into an object, instead of retaining it there and then, call this on
   that object or on the reference's target, before the next collection or slice. Otherwise a cycle
   that the move has closed may stay. */
void moat_object_touch(void *object);

/* ---- Collectors ---- */

/* Without this flag, the last check of what seems to be garbage is one slice, however long it
   takes. With it there is no such check, and a missing moat_object_touch can free live objects. */
#define MOAT_TRUST_TOUCHES 1U

/* `flags` is 0 or the above. On failure, NULL with errno set to EINVAL or ENOMEM. */
moat_collector *moat_collector_create(unsigned flags);

/* Frees all garbage. The other objects stay valid, and the collector goes with the last of them. */
void moat_collector_destroy(moat_collector *collector);

/* Frees the garbage that the suspects lead to. Returns
     0       when no suspect is left
     EAGAIN  if there is more to do
     EBUSY   inside a function of one of its objects' types
     ENOMEM  if the collector's tables could not grow, and so it found nothing
     EINVAL  for NULL, or after a message about a traverse that reports too much */
int moat_collector_collect(moat_collector *collector);

/* The same, but it stops after about that long. It always does some work, even with 0. See also
   MOAT_TRUST_TOUCHES. */
int moat_collector_step(moat_collector *collector, uint64_t nanoseconds);

/* Makes every object a suspect, in constant time. */
void moat_collector_suspect_all(moat_collector *collector);

/* How many of its objects have not been freed. */
size_t moat_collector_count(const moat_collector *collector);

/* Writes all of its objects and their references for Graphviz. 0 or an errno value. */
int moat_collector_write_dot(moat_collector *collector, int descriptor);

#ifdef __cplusplus
}
#endif

#endif
