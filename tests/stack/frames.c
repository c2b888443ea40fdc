#include "frames.h"

#include "os/modules.h"

#include <execinfo.h>
#include <string.h>

static size_t comparisons;

APART void capture_here(struct stack *stack) {
    stack_capture(stack, __builtin_return_address(0));
    KEEP_FRAME();
}

APART stack_id record_here(void) {
    stack_id id = stack_record_call("test", __builtin_return_address(0), STACK_DEPTH);
    KEEP_FRAME();
    return id;
}

bool frame_is_at(struct frame frame, uintptr_t address) {
    const struct link_map *map = module_around((const void *)address);
    return (frame.image == NULL) == (map == NULL) &&
           frame.offset == address - (map == NULL ? 0 : map->l_addr);
}

void require_same_stack(const struct stack *stack, const struct stack *wanted) {
    REQUIRE_EQUAL(stack->depth, wanted->depth);
    for (size_t index = 0; index < stack->depth; index++) {
        REQUIRE(stack->frames[index].image == wanted->frames[index].image);
        REQUIRE_EQUAL(stack->frames[index].offset, wanted->frames[index].offset);
    }
}

bool ends_with(const char *text, const char *end) {
    return text != NULL && strcmp(text + excess_over(strlen(text), strlen(end)), end) == 0;
}

APART void require_stack_as_glibc(void) {
    void *reference[STACK_DEPTH + 1];
    size_t depth = (size_t)backtrace(reference, STACK_DEPTH + 1) - 1;
    struct stack stack;
    stack_capture(&stack, __builtin_return_address(0));
    REQUIRE_AT_LEAST(depth, 2);
    REQUIRE_EQUAL(stack.depth, depth);
    for (size_t index = 0; index < depth; index++) {
        // glibc gives return addresses, but an interrupted instruction as it is.
        uintptr_t address = (uintptr_t)reference[index + 1];
        REQUIRE(frame_is_at(stack.frames[index], address - 1) ||
                frame_is_at(stack.frames[index], address));
    }
    struct stack recalled;
    stack_recall(&recalled, stack_record_call("test", __builtin_return_address(0), STACK_DEPTH));
    require_same_stack(&recalled, &stack);
    comparisons++;
}

size_t comparisons_made(void) {
    return comparisons;
}
