// Notices a thread's stack that the program supplies, whose mapping may hold other data too.
#include "guard/check.h"
#include "os/supplied_stacks.h"

#include <pthread.h>

GUARDED(int, pthread_attr_setstack, pthread_attr_t *attributes, void *start, size_t bytes) {
    POKE(stack_was_supplied, true);
    return NEXT(pthread_attr_setstack)(attributes, start, bytes);
}
