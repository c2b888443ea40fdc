#include "stack/stack.h"

#include "stack/machine.h"
#include "stack/walk.h"

static void finish(struct stack *stack, const struct trail *trail, uintptr_t innermost) {
    stack->frames[0] = (struct frame){NULL, innermost};
    trail_expand(stack, trail->sites, trail->depth);
    stack->depth = max_size(stack->depth, 1);
}

void stack_capture(struct stack *stack, const void *return_address) {
    struct trail trail;
    walk_from_call(&trail, return_address);
    finish(stack, &trail, (uintptr_t)return_address - 1);
}

void stack_capture_interrupted(struct stack *stack, const ucontext_t *context) {
    struct trail trail;
    walk_from_signal(&trail, context);
    finish(stack, &trail, unaligned_word(saved_pc(context)));
}
