#include "os/supplied_stacks.h"

#include "os/linkage.h"

#include <pthread.h>

// A static program lacks it unless it calls it.
#pragma weak pthread_attr_setstack

bool stack_was_supplied;

bool stacks_are_glibcs(void) {
    return is_shared_library() ? !PEEK(stack_was_supplied) : pthread_attr_setstack == NULL;
}
