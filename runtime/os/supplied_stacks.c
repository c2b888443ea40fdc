#include "os/supplied_stacks.h"

#include <pthread.h>

// A static program lacks it unless it calls it.
#pragma weak pthread_attr_setstack

bool stack_was_supplied;

bool stacks_are_glibcs(void) {
    return &stacks_are_watched != NULL ? !PEEK(stack_was_supplied) : pthread_attr_setstack == NULL;
}
