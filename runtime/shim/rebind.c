#include "shim/rebind.h"

#include "heap/settings.h"
#include "os/modules.h"
#include "shim/entry.h"
#include "shim/new.h"
#include "shim/opt_out.h"
#include "shim/own.h"

struct binding {
    const char *symbol;
    void *function;
};

struct change {
    elf_symbol *symbol;
    uintptr_t address;
};

enum { MOST_CHANGES = 64 }; // room for two versions of each symbol

// Sanitizers look libc's functions up for their own use, and are not ready for calls this early.
EXPORT void __sanitizer_set_report_path(const char *path) __attribute__((weak));

static const struct binding libc_bindings[] = {
    {"__libc_malloc", own_malloc},
    {"__libc_free", own_free},
    {"__libc_calloc", own_calloc},
    {"__libc_realloc", own_realloc},
    {"__libc_memalign", own_memalign},
    {"__libc_valloc", own_valloc},
    {"__libc_pvalloc", own_pvalloc},
    {"malloc", own_malloc},
    {"free", own_free},
    {"cfree", own_free},
    {"calloc", own_calloc},
    {"realloc", own_realloc},
    {"memalign", own_memalign},
    {"aligned_alloc", own_aligned_alloc},
    {"posix_memalign", own_posix_memalign},
    {"valloc", own_valloc},
    {"pvalloc", own_pvalloc},
    {"free_sized", own_free_sized},
    {"free_aligned_sized", own_free_aligned_sized},
    {"malloc_usable_size", own_malloc_usable_size},
    {"malloc_trim", own_malloc_trim},
    {"mallopt", own_mallopt},
    {"mallinfo", own_mallinfo},
    {"mallinfo2", own_mallinfo2},
    {"malloc_stats", own_malloc_stats},
    {"malloc_info", own_malloc_info},
};

#define BINDING(name, symbol, ...) {symbol, own_##name},
static const struct binding cxx_bindings[] = {EACH_NEW(BINDING) EACH_DELETE(BINDING)};

// `landmark` is a symbol that only the wanted library defines. If that library comes before Moat,
// as it does when Moat is opened with dlopen, it is the process's allocator and is left alone.
static void rebind(const char *landmark, const struct binding *bindings, size_t count) {
    struct module module;
    if (!module_behind_moat(landmark, &module)) {
        return;
    }
    struct change changes[MOST_CHANGES];
    size_t change_count = 0;
    uintptr_t first = UINTPTR_MAX;
    uintptr_t last = 0;
    for (const struct binding *binding = bindings; binding < bindings + count; binding++) {
        elf_symbol *symbol = module_symbol(&module, binding->symbol, NULL);
        for (; symbol != NULL && change_count < MOST_CHANGES;
             symbol = module_symbol(&module, binding->symbol, symbol)) {
            changes[change_count++] = (struct change){symbol, (uintptr_t)binding->function};
            first = min_size(first, (uintptr_t)symbol);
            last = max_size(last, (uintptr_t)symbol);
        }
    }
    if (change_count != 0 && symbols_set_writable(&module, (void *)first, (void *)last, true)) {
        for (size_t index = 0; index < change_count; index++) {
            changes[index].symbol->st_value = changes[index].address - module.base;
        }
        symbols_set_writable(&module, (void *)first, (void *)last, false);
    }
}

void rebind_libraries(void) {
    if (is_opted_out() || (__sanitizer_set_report_path != NULL && !malloc_is_ours())) {
        return;
    }
    rebind("gnu_get_libc_version", libc_bindings, COUNT_OF(libc_bindings));
    // The C++ runtime's operators call malloc and free, which is wrong only to the family check.
    if (is_careful(&settings)) {
        rebind("_ZSt15get_new_handlerv", cxx_bindings, COUNT_OF(cxx_bindings));
    }
}
