// Usually every form goes straight to the heap. If the program has replaced any of them, or malloc,
// each does what the C++ standard says: it calls a simpler form, and the simplest call malloc and
// free.
#include "shim/new.h"

#include "os/modules.h"
#include "shim/cxx_runtime.h"
#include "shim/entry.h"
#include "shim/process.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter" // the signatures are fixed

enum { NOT_ALIGNED = 0 };

static bool direct;

void operators_start(void) {
    bool all_ours = malloc_is_ours();
#define CHECK(name, symbol, ...) all_ours = all_ours && symbol_reaches(symbol, name, own_##name);
    EACH_NEW(CHECK)
    EACH_DELETE(CHECK)
    direct = all_ours;
}

static SLOW_PATH bool is_direct_once_started(void) {
    process_ensure_started();
    return direct;
}

FAST_PATH bool is_direct(void) {
    return LIKELY(direct) || is_direct_once_started();
}

struct order {
    size_t size;
    size_t alignment;
    enum family family;
    const void *caller;
};

static void *from_moat(const struct order *order) {
    size_t alignment = next_power_of_two(clamp_size(order->alignment, MIN_ALIGNMENT, PTRDIFF_MAX));
    const char *function = order->family == FAMILY_NEW ? "operator new" : "operator new[]";
    return allocate_slowly(order->size, alignment, order->family, order->alignment,
                           (struct call){function, order->caller});
}

static void *from_malloc(const struct order *order) {
    size_t size = max_size(order->size, 1);
    if (order->alignment == NOT_ALIGNED) {
        return malloc(size);
    }
    size_t whole = round_up(size, order->alignment);
    return whole >= size ? aligned_alloc(order->alignment, whole) : NULL;
}

static void *insist(void *source(const struct order *), const struct order *order) {
    for (;;) {
        void *block = source(order);
        if (block != NULL) {
            return block;
        }
        new_handler *handler = cxx_new_handler();
        if (handler == NULL) {
            cxx_throw_bad_alloc();
        }
        handler();
    }
}

static void *insist_on_moat(const void *order) {
    return insist(from_moat, order);
}

SLOW_PATH void *new_on_moat(size_t size, size_t alignment, enum family family, const void *caller) {
    return insist(from_moat, &(struct order){size, alignment, family, caller});
}

void *new_on_moat_nothrow(size_t size, size_t alignment, enum family family, const void *caller) {
    struct order order = {size, alignment, family, caller};
    void *block = from_moat(&order);
    return block != NULL || cxx_new_handler() == NULL ? block : cxx_catch(insist_on_moat, &order);
}

// Calls the program's throwing form.
static void *from_program(const void *context) {
    const struct order *order = context;
    bool array = order->family == FAMILY_NEW_ARRAY;
    if (order->alignment == NOT_ALIGNED) {
        return (array ? new_array : new_object)(order->size);
    }
    return (array ? new_array_aligned : new_object_aligned)(order->size, order->alignment);
}

static SLOW_PATH void *make_slowly(size_t size, size_t alignment, enum family family,
                                   const void *caller) {
    if (is_direct()) {
        return new_on_moat(size, alignment, family, caller);
    }
    struct order order = {size, alignment, FAMILY_NEW, caller};
    return family == FAMILY_NEW ? insist(from_malloc, &order) : from_program(&order);
}

static SLOW_PATH void *make_nothrow_slowly(size_t size, size_t alignment, enum family family,
                                           const void *caller) {
    return is_direct() ? new_on_moat_nothrow(size, alignment, family, caller)
                       : cxx_catch(from_program, &(struct order){size, alignment, family, caller});
}

FAST_PATH void *make(size_t size, enum family family,
                     void *slowly(size_t, size_t, enum family, const void *)) {
    void *block = LIKELY(direct) ? try_allocate(thread_cache, size, family) : NULL;
    return LIKELY(block != NULL) ? block : slowly(size, NOT_ALIGNED, family, CALLER);
}

FAST_PATH void *make_aligned(size_t size, size_t alignment, enum family family) {
    void *block =
        LIKELY(direct) ? try_allocate_aligned(thread_cache, size, alignment, family) : NULL;
    return LIKELY(block != NULL) ? block : make_slowly(size, alignment, family, CALLER);
}

void *own_new_object(size_t size) {
    return make(size, FAMILY_NEW, make_slowly);
}

void *own_new_array(size_t size) {
    return make(size, FAMILY_NEW_ARRAY, make_slowly);
}

void *own_new_object_nothrow(size_t size, const void *nothrow) {
    return make(size, FAMILY_NEW, make_nothrow_slowly);
}

void *own_new_array_nothrow(size_t size, const void *nothrow) {
    return make(size, FAMILY_NEW_ARRAY, make_nothrow_slowly);
}

void *own_new_object_aligned(size_t size, size_t alignment) {
    return make_aligned(size, alignment, FAMILY_NEW);
}

void *own_new_array_aligned(size_t size, size_t alignment) {
    return make_aligned(size, alignment, FAMILY_NEW_ARRAY);
}

void *own_new_object_aligned_nothrow(size_t size, size_t alignment, const void *nothrow) {
    return make_nothrow_slowly(size, alignment, FAMILY_NEW, CALLER);
}

void *own_new_array_aligned_nothrow(size_t size, size_t alignment, const void *nothrow) {
    return make_nothrow_slowly(size, alignment, FAMILY_NEW_ARRAY, CALLER);
}

// Before start-up there is nothing to delete, so `direct` need not be made sure of.
#define DELETE(family, size, simpler_form)                                                         \
    (LIKELY(direct) ? deallocate(pointer, family, size,                                            \
                                 (family) == FAMILY_NEW ? "operator delete" : "operator delete[]") \
                    : (simpler_form))

void own_delete_object(void *pointer) {
    DELETE(FAMILY_NEW, SIZE_UNKNOWN, free(pointer));
}

void own_delete_array(void *pointer) {
    DELETE(FAMILY_NEW_ARRAY, SIZE_UNKNOWN, delete_object(pointer));
}

void own_delete_object_sized(void *pointer, size_t size) {
    DELETE(FAMILY_NEW, size, delete_object(pointer));
}

void own_delete_array_sized(void *pointer, size_t size) {
    DELETE(FAMILY_NEW_ARRAY, size, delete_array(pointer));
}

void own_delete_object_nothrow(void *pointer, const void *nothrow) {
    DELETE(FAMILY_NEW, SIZE_UNKNOWN, delete_object(pointer));
}

void own_delete_array_nothrow(void *pointer, const void *nothrow) {
    DELETE(FAMILY_NEW_ARRAY, SIZE_UNKNOWN, delete_array(pointer));
}

void own_delete_object_aligned(void *pointer, size_t alignment) {
    DELETE(FAMILY_NEW, SIZE_UNKNOWN, free(pointer));
}

void own_delete_array_aligned(void *pointer, size_t alignment) {
    DELETE(FAMILY_NEW_ARRAY, SIZE_UNKNOWN, delete_object_aligned(pointer, alignment));
}

void own_delete_object_sized_aligned(void *pointer, size_t size, size_t alignment) {
    DELETE(FAMILY_NEW, size, delete_object_aligned(pointer, alignment));
}

void own_delete_array_sized_aligned(void *pointer, size_t size, size_t alignment) {
    DELETE(FAMILY_NEW_ARRAY, size, delete_array_aligned(pointer, alignment));
}

void own_delete_object_aligned_nothrow(void *pointer, size_t alignment, const void *nothrow) {
    DELETE(FAMILY_NEW, SIZE_UNKNOWN, delete_object_aligned(pointer, alignment));
}

void own_delete_array_aligned_nothrow(void *pointer, size_t alignment, const void *nothrow) {
    DELETE(FAMILY_NEW_ARRAY, SIZE_UNKNOWN, delete_array_aligned(pointer, alignment));
}

#define EXPORT_FORM(name, ...) \
    extern __typeof__(own_##name) name __attribute__((alias("own_" #name)));
EACH_NEW(EXPORT_FORM)
EACH_DELETE(EXPORT_FORM)
