/* Moat's C interface. Link with -lmoat. C++ has scope guards and an allocator in moat/heap.hpp. */
#ifndef MOAT_H
#define MOAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MOAT_VERSION "0.1.0"

/* These functions look only at the address, so GCC need not warn about what it points to. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define MOAT_ADDRESS_ONLY __attribute__((access(none, 1)))
#else
#define MOAT_ADDRESS_ONLY
#endif

/* Before a function, this exempts it from the checks of `moat cc`. */
#ifdef __MOAT_CHECKS__
#define MOAT_UNCHECKED __attribute__((disable_sanitizer_instrumentation))
#else
#define MOAT_UNCHECKED
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Blocks ---- */

/* The bytes from p to the end of the live block that it points into. 0 anywhere else in the heap,
   and SIZE_MAX outside it. Takes any pointer and no lock, and is safe in a signal handler. */
MOAT_ADDRESS_ONLY size_t moat_room(const void *p);

/* Whether p is the start of a live block. False for NULL. As safe as moat_room. */
MOAT_ADDRESS_ONLY bool moat_freeable(const void *p);

/* Checks every live block, and returns how many are damaged. Reports the first 16, and aborts only
   with on_error=abort. Other threads may go on allocating. */
size_t moat_verify(void);

/* Frees p only if it is a block of exactly `size` bytes. 0, or EINVAL after a report. */
int moat_free_sized(void *p, size_t size);

/* Frees p, and never hands its address out again. 0, or EINVAL after a report. */
int moat_free_forever(void *p);

/* Whether the block that starts at p keeps mostly free memory from going back. If so, the next
   block of its size that this thread allocates is put among fuller ones: allocate, copy, and free
   p. */
MOAT_ADDRESS_ONLY bool moat_worth_moving(const void *p);

/* ---- Handles ---- */

/* A pointer that knows when its block has been freed. All zeros is a handle to nothing. */
typedef struct moat_handle {
    void *pointer;
    uint64_t generation;
} moat_handle;

/* A handle to p, which may point anywhere into a live block. If it does not, or memory is short,
   the result is all zeros and errno is EINVAL or ENOMEM. */
MOAT_ADDRESS_ONLY moat_handle moat_handle_of(void *p);

/* The handle's pointer, or NULL once its block has been freed or reallocated. Takes no lock. */
void *moat_handle_get(moat_handle handle);

/* ---- Heaps ---- */

/* Wherever a heap is taken or returned, NULL is the default heap. */
typedef struct moat_heap moat_heap;

/* A heap that shares no memory with another. It starts with the default heap's options, and then
   `options`, which may be NULL. On failure, NULL with errno set to EINVAL or ENOMEM. */
moat_heap *moat_heap_create(const char *name, const char *options);

/* This thread's malloc and operator new now draw on `heap`. Returns the one before. */
moat_heap *moat_heap_use(moat_heap *heap);

/* A block from `heap`, whichever heap the thread uses. `alignment` is a power of two, or 0 for
   malloc's. Release it with free. On failure, NULL with errno set. */
void *moat_heap_alloc(moat_heap *heap, size_t size, size_t alignment);

/* Wipes every block of the heap, and makes its memory inaccessible.
   0; EBUSY while a thread uses it; EINVAL if it is no live private heap. */
int moat_heap_destroy(moat_heap *heap);

typedef enum moat_access { MOAT_READ_WRITE, MOAT_READ_ONLY, MOAT_NO_ACCESS } moat_access;

/* Changes what may be done to a private heap's blocks. Until that is MOAT_READ_WRITE again, none
   can be allocated or freed. 0 or an errno value. */
int moat_heap_protect(moat_heap *heap, moat_access access);

/* Keeps a private heap out of swap and core dumps from now on. 0 or an errno value. */
int moat_heap_conceal(moat_heap *heap);

/* Changes a heap's options, given as in MOAT_OPTIONS, for all threads.
   Returns 0; or names each bad entry on standard error, changes nothing, and returns EINVAL. */
int moat_set(moat_heap *heap, const char *options);

/* ---- Leaks ---- */

/* A stretch of the program's run. It names the blocks that were allocated, with a stack, in it. */
typedef struct moat_stretch {
    uint64_t begin;
    uint64_t end;
} moat_stretch;

/* Between these two, every thread's blocks in the default heap get a stack, as with trace=alloc.
   Stretches may overlap. One that has not been ended reaches to the present. */
moat_stretch moat_trace_begin(void);
void moat_trace_end(moat_stretch *stretch);

typedef enum moat_reach {
    MOAT_DIRECT = 1, /* no other block points to it */
    MOAT_INDIRECT,   /* only other leaks do */
    MOAT_CYCLE       /* one of several leaks that point to one another, and have no other holder */
} moat_reach;

/* Valid during the visit. Later releases may add fields at the end. */
typedef struct moat_leak {
    void *block;
    size_t size;
    moat_reach reach;
    const char *function;      /* that allocated it; NULL if it has no stack */
    size_t argument;           /* calloc's count, an alignment, or realloc's old address; or 0 */
    size_t depth;              /* of the stack */
    const void *const *frames; /* an address inside each call, innermost first */
} moat_leak;

typedef void moat_leak_visitor(const moat_leak *leak, void *context);

/* Each of these scans the process, and returns how many blocks of `heap` nothing points to, or -1
   with errno set. Unless `stretch` is NULL, only its blocks count. The program is running again
   when they are visited, or printed, in the order of allocation. `visit` may be NULL. */
long moat_leaks_walk(moat_heap *heap, const moat_stretch *stretch, moat_leak_visitor *visit,
                     void *context);
long moat_leaks_print(moat_heap *heap, const moat_stretch *stretch, int descriptor);
/* No destructor runs. A block whose only pointer is encoded, or in the kernel, is freed too. */
long moat_leaks_free(moat_heap *heap, const moat_stretch *stretch);

typedef enum moat_place {
    MOAT_IN_BLOCK,
    MOAT_IN_GLOBAL,
    MOAT_IN_STACK, /* or in the thread-local data above a stack */
    MOAT_IN_REGISTER,
    MOAT_IN_MAPPING /* any other memory */
} moat_place;

/* Valid during the visit. Later releases may add fields at the end. */
typedef struct moat_pointer {
    const void *address; /* where it is; NULL in a register */
    size_t offset;       /* where in the block it points */
    moat_place place;
    const void *holder; /* with MOAT_IN_BLOCK, the start of the block that it is in */
} moat_pointer;

typedef void moat_pointer_visitor(const moat_pointer *pointer, void *context);

/* Scans the process, and returns how many words point into the live block around p, or -1 with
   errno set. The caller's own copy of p may be among them. `visit` may be NULL. */
MOAT_ADDRESS_ONLY long moat_pointers_to(const void *p, moat_pointer_visitor *visit, void *context);

/* ---- Violations and faults ---- */

typedef enum moat_action {
    MOAT_BLOCKED,  /* the harm is prevented, and the program goes on */
    MOAT_ABORTED,  /* the program ends, or the innermost moat_try returns */
    MOAT_CONTINUED /* the program goes on, as with on_error=continue */
} moat_action;

/* Valid during the callback. Later releases may add fields at the end. */
typedef struct moat_violation {
    const char *kind;     /* as in a report: "overflow", "use-after-free", "fault" and so on */
    const char *function; /* the call that was checked; NULL for a fault, a load or a store */
    const char *access;   /* "read", "write" or NULL */
    const void *address;  /* what the program passed, or touched */
    size_t accessed;      /* bytes; 0 if unknown */
    const void *block;    /* the start of the block concerned, or NULL */
    size_t block_size;    /* 0 if unknown */
    const char *heap;     /* the name of its private heap, or NULL */
    const void *caller;   /* the call's return address, or the faulting instruction */
    int signal;           /* 0 unless it is a fault */
    moat_action action;   /* what Moat will do, unless the callback chooses otherwise */
    uint64_t id;          /* the same for one bug across runs */
    uint64_t count;       /* how often this bug has happened, this time included */
} moat_violation;

/* Runs on the thread at fault, perhaps in a signal handler, each time and before any report.
   Returns violation->action to leave the choice to Moat. */
typedef moat_action moat_callback(const moat_violation *violation, void *context);

/* Sets the process's one callback. NULL removes it. */
void moat_on_violation(moat_callback *callback, void *context);

/* Calls work(arg). Returns 0, or the signal that would have ended the program. In that case no
   destructor has run, and none of the program's locks has been released. */
int moat_try(void (*work)(void *), void *arg);

#ifdef __cplusplus
}
#endif

#undef MOAT_ADDRESS_ONLY

#endif
