#include "inspect/snapshot.h"

#include <errno.h>

int snapshot_write(int descriptor, enum scope scope) {
    (void)descriptor;
    (void)scope;
    return ENOSYS;
}
