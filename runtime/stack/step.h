// One step from a frame to its caller.
#pragma once

#include "stack/machine.h"
#include "stack/readable.h"
#include "stack/rule.h"

struct cursor {
    struct registers registers;
    struct readable readable;
    // Set while the frame is one that a signal interrupted. Only then are its other registers
    // known, and only then is `pc` the instruction itself and not the one after a call.
    const ucontext_t *context;
    bool sp_is_unknown;
};

// Each returns false where the stack ends.
bool step_into_context(struct cursor *cursor, const ucontext_t *context);
bool step_by_any_rule(struct cursor *cursor, const struct rule *rule);

// Nearly every frame is of the shape that is handled here.
FAST_PATH bool step(struct cursor *cursor, const struct rule *rule) {
    if (UNLIKELY(!rule->is_plain || cursor->sp_is_unknown)) {
        return step_by_any_rule(cursor, rule);
    }
    struct registers *registers = &cursor->registers;
    uintptr_t sp = registers->sp;
    uintptr_t cfa =
        (rule->cfa_register == REGISTER_SP ? sp : registers->fp) + (uintptr_t)rule->cfa_offset;
    if (rule->fp.kind == PLACE_FROM_CFA &&
        !read_word(&cursor->readable, cfa + (uintptr_t)rule->fp.number, &registers->fp)) {
        return false;
    }
    registers->sp = cfa;
    cursor->context = NULL;
    return cfa != sp && read_word(&cursor->readable, cfa + (uintptr_t)rule->return_address.number,
                                  &registers->pc);
}
