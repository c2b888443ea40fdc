#include "stack/store.h"

void stack_capture(struct stack *stack, const void *return_address) {
    stack->depth = 1;
    stack->frames[0] = (struct frame){NULL, (uintptr_t)return_address - 1};
}

stack_id stack_record(const void *return_address) {
    (void)return_address;
    return 0;
}

void stack_capture_interrupted(struct stack *stack, const ucontext_t *context) {
#if defined(__x86_64__)
    stack_capture(stack, (const char *)context->uc_mcontext.gregs[REG_RIP] + 1);
#else
    stack_capture(stack, (const char *)context->uc_mcontext.pc + 1);
#endif
}

void stack_recall(struct stack *stack, stack_id id) {
    (void)id;
    stack->depth = 0;
}
