#include "neighbour.h"

#include <stdlib.h>

static void *constructor_block;
static void (*destructor_callback)(void);

__attribute__((constructor)) static void start(void) {
    constructor_block = malloc(NEIGHBOUR_BLOCK_SIZE);
}

__attribute__((destructor)) static void finish(void) {
    if (destructor_callback != NULL) {
        destructor_callback();
    }
}

void *neighbour_block_from_constructor(void) {
    return constructor_block;
}

void neighbour_call_from_destructor(void (*callback)(void)) {
    destructor_callback = callback;
}
