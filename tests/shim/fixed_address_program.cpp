// A program that is not position independent, and takes the address of free or operator delete,
// gets a stub of its own as that address. Moat must not mistake the stub for a replacement.
#include <cstdlib>
#include <new>

#include "support/support.h"

static void (*volatile release)(void *);

MOAT_SCENARIO(the_family_is_checked_through_a_pointer_to_free) {
    release = free;
    void *block = operator new[](16);
    expect_report("moat: size-mismatch");
    release(block);
    require_freed(block);
}

MOAT_SCENARIO(the_family_is_checked_through_a_pointer_to_operator_delete) {
    release = operator delete;
    void *block = malloc(16);
    expect_report("moat: size-mismatch");
    release(block);
    require_freed(block);
}
