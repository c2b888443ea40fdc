// For a copy of Moat that is not the process's allocator, and so must leave libc's symbols alone.
#include "shim/rebind.h"

void rebind_libraries(void) {}
