// Python's ctypes and other foreign function interfaces look functions up in libc by its handle.
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <malloc.h>

#include "support/support.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" // mallinfo

SCENARIO(the_statistics_describe_the_heap_in_use) {
    void *libc = dlopen(LIBC_SO, RTLD_NOW);
    REQUIRE(libc != NULL);
    struct batch batch = allocate_batch(8 * MIB, 1000);
    REQUIRE_BETWEEN(FIND_FUNCTION(libc, mallinfo2)().uordblks, 7 * MIB, 10 * MIB);
    REQUIRE_BETWEEN(FIND_FUNCTION(libc, mallinfo)().uordblks, 7 * MIB, 10 * MIB);
    free_batch(batch);
}
