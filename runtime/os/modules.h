// The dynamic symbols of loaded libraries. Unlike dlsym, this never allocates. Once there are
// threads, the caller must keep the list of libraries from changing.
#pragma once

#include "os/base.h"

#include <link.h>

typedef ElfW(Sym) elf_symbol;

struct module {
    uintptr_t base;
    elf_symbol *symbols;
    const char *names;
    const uint32_t *hash_table;
};

// The program or library around `address`, or NULL. Takes no lock, and is always safe.
const struct link_map *module_around(const void *address);
// In a static program, glibc allocates while it makes its list of modules, and would fault if
// asked. So that waits until this is set.
INTERNAL bool constructors_have_begun;
// Whether an address is in the program or a library.
bool module_holds(const void *address);

// The default version of the library's function `name`, or NULL. Calls no string function.
void *module_function(const struct link_map *map, const char *name);

// Finds the first library that defines `name` and was loaded after Moat, so that its symbols give
// way to Moat's.
bool module_behind_moat(const char *name, struct module *module);

// Whether calls to `name`, whose address is `bound`, reach Moat's definition at `own`. A program
// that is not position independent gives a stub of its own as the address.
bool symbol_reaches(const char *name, const void *bound, const void *own);

// The next definition of `name` after `previous`, which may be NULL. Versions share a name.
elf_symbol *module_symbol(const struct module *module, const char *name,
                          const elf_symbol *previous);

// Lets a library's symbols from `first` to `last` be changed, or ends that.
bool symbols_set_writable(const struct module *module, const elf_symbol *first,
                          const elf_symbol *last, bool writable);
