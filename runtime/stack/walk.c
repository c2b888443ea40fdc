#include "stack/walk.h"

#include "stack/step.h"

// With room for frames that are left out.
enum { MOST_STEPS = 3 * STACK_DEPTH };

// `*loaded` is the image of the frame before, which cannot have been closed since.
FAST_PATH record_id site_of(uintptr_t address, struct loaded_image **loaded, bool must_be_code) {
    if (*loaded == NULL || address - (*loaded)->start >= (*loaded)->bytes) {
        *loaded = image_around(address);
    }
    record_id id = site_intern(address, *loaded, 0);
    return LIKELY(id != 0) ? id : site_create(address, *loaded, must_be_code);
}

// The trail starts at the frame whose `pc` is `first`. The cursor starts at an exact instruction.
FAST_PATH void walk(struct trail *trail, struct cursor *cursor, uintptr_t first) {
    struct loaded_image *loaded = NULL;
    uintptr_t pc = cursor->registers.pc;
    bool is_exact = true;
    size_t depth = 0;
    for (size_t steps = 0; steps < MOST_STEPS; steps++) {
        record_id id = site_of(pc - !is_exact, &loaded, !is_exact);
        if (id == 0) {
            break;
        }
        const struct site *site = record_at(id);
        if (depth == 0 ? pc == first : !site->is_moat) {
            trail->sites[depth++] = id;
        }
        if (depth == STACK_DEPTH || !step(cursor, &site->rule)) {
            break;
        }
        pc = without_signature(cursor->registers.pc);
        is_exact = cursor->context != NULL;
    }
    trail->depth = depth;
}

void walk_from_call(struct trail *trail, const void *return_address) {
    uintptr_t first = without_signature((uintptr_t)return_address);
    struct cursor cursor = {.registers = registers_here()};
    cursor.readable = readable_above(cursor.registers.sp);
    walk(trail, &cursor, first);
    if (trail->depth == 0) {
        struct loaded_image *loaded = NULL;
        trail->sites[0] = site_of(first - 1, &loaded, false);
        trail->depth = trail->sites[0] != 0;
    }
}

void walk_from_signal(struct trail *trail, const ucontext_t *context) {
    struct cursor cursor = {.readable = {(uintptr_t)context, sizeof *context}};
    step_into_context(&cursor, context);
    walk(trail, &cursor, cursor.registers.pc);
}

void trail_expand(struct stack *stack, const record_id *trail, size_t depth) {
    stack->depth = depth;
    for (size_t index = 0; index < depth; index++) {
        stack->frames[index] = site_frame(trail[index]);
    }
}
