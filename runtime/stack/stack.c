#include "stack/store.h"

void stack_capture(struct stack *stack, const void *return_address) {
    stack->depth = 1;
    stack->frames[0] = (struct frame){NULL, (uintptr_t)return_address - 1};
}

stack_id stack_record(const void *return_address) {
    (void)return_address;
    return 0;
}
