// A library that the program links to. The loader starts it before the program itself, and
// finishes it after the program and after a preloaded library.
#pragma once

enum { NEIGHBOUR_BLOCK_SIZE = 88 };
void *neighbour_block_from_constructor(void);
void neighbour_call_from_destructor(void (*callback)(void));
