#include "shim/rebind.h"

#include "heap/settings.h"
#include "os/modules.h"
#include "shim/new.h"
#include "shim/own.h"

struct binding {
    const char *symbol;
    void *function;
};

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
};

#define BINDING(name, symbol, ...) {symbol, own_##name},
static const struct binding cxx_bindings[] = {EACH_NEW(BINDING) EACH_DELETE(BINDING)};

// `landmark` is a symbol that only the wanted library defines. If that library comes before Moat,
// as it does when Moat is opened with dlopen, it is the process's allocator and is left alone.
static void rebind(const char *landmark, const struct binding *bindings, size_t count) {
    struct module module;
    if (!module_behind_moat(landmark, &module) || !module_set_symbols_writable(&module, true)) {
        return;
    }
    for (const struct binding *binding = bindings; binding < bindings + count; binding++) {
        ElfW(Sym) *symbol = NULL;
        while ((symbol = module_symbol(&module, binding->symbol, symbol)) != NULL) {
            symbol->st_value = (uintptr_t)binding->function - module.base;
        }
    }
    module_set_symbols_writable(&module, false);
}

void rebind_libraries(void) {
    rebind("gnu_get_libc_version", libc_bindings, COUNT_OF(libc_bindings));
    // The C++ runtime's operators call malloc and free, which is wrong only to the family check.
    if (is_careful()) {
        rebind("_ZSt15get_new_handlerv", cxx_bindings, COUNT_OF(cxx_bindings));
    }
}
