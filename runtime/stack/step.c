#include "stack/step.h"

#include "stack/image.h"

// A frame pointer further than this above the stack pointer is taken for some other value.
#define LARGEST_GUESSED_FRAME (256 * KIB)

static bool read_saved(struct cursor *cursor, const void *place, uintptr_t *value) {
    return read_word(&cursor->readable, (uintptr_t)place, value);
}

bool step_into_context(struct cursor *cursor, const ucontext_t *context) {
    cursor->context = context;
    cursor->sp_is_unknown = false;
    return (uintptr_t)context % sizeof(uintptr_t) == 0 &&
           read_saved(cursor, saved_pc(context), &cursor->registers.pc) &&
           read_saved(cursor, saved_register(context, REGISTER_SP), &cursor->registers.sp) &&
           read_saved(cursor, saved_register(context, REGISTER_FP), &cursor->registers.fp);
}

static bool read_register(struct cursor *cursor, unsigned number, uintptr_t *value) {
    if (number == REGISTER_SP || number == REGISTER_FP) {
        *value = number == REGISTER_SP ? cursor->registers.sp : cursor->registers.fp;
        return true;
    }
    return cursor->context != NULL && number < REGISTER_COUNT &&
           read_saved(cursor, saved_register(cursor->context, number), value);
}

static bool read_place(struct cursor *cursor, struct place place, uintptr_t cfa, uintptr_t *value) {
    if (place.kind == PLACE_REGISTER) {
        return read_register(cursor, (unsigned)place.number, value);
    }
    uintptr_t base = place.kind == PLACE_FROM_CFA ? cfa : cursor->registers.fp;
    return (place.kind == PLACE_FROM_CFA || place.kind == PLACE_FROM_FP) &&
           read_word(&cursor->readable, base + (uintptr_t)place.number, value);
}

static bool find_cfa(struct cursor *cursor, const struct rule *rule, uintptr_t *cfa) {
    if (cursor->sp_is_unknown) {
        // The frame pointer points at the place where the one before it is saved.
        *cfa = cursor->registers.fp - (uintptr_t)rule->fp.number;
        return rule->fp.kind == PLACE_FROM_CFA;
    }
    if (!read_register(cursor, rule->cfa_register, cfa)) {
        return false;
    }
    *cfa += (uintptr_t)rule->cfa_offset;
    if (rule->kind == RULE_INDIRECT) {
        if (!read_word(&cursor->readable, *cfa, cfa)) {
            return false;
        }
        *cfa += rule->cfa_addend;
    }
    return true;
}

static bool follow(struct cursor *cursor, const struct rule *rule) {
    struct registers caller = {0};
    if (!find_cfa(cursor, rule, &caller.sp) ||
        !read_place(cursor, rule->return_address, caller.sp, &caller.pc)) {
        return false;
    }
    read_place(cursor, rule->fp, caller.sp, &caller.fp); // the caller may have no need of it
    *cursor = (struct cursor){.registers = caller, .readable = cursor->readable};
    return true;
}

// After a call through a wild pointer, or in a stub, the return address is where the call left it.
static bool follow_fresh_call(struct cursor *cursor) {
    struct rule rule = {
        .kind = RULE_DIRECT,
        .cfa_register = REGISTER_SP,
        .cfa_offset = CALL_PUSHES_BYTES,
        .fp = {REGISTER_FP, PLACE_REGISTER},
        .return_address = CALL_PUSHES_BYTES != 0
                              ? (struct place){-CALL_PUSHES_BYTES, PLACE_FROM_CFA}
                              : (struct place){REGISTER_RETURN, PLACE_REGISTER},
    };
    struct cursor caller = *cursor;
    if (cursor->context == NULL || !follow(&caller, &rule)) {
        return false;
    }
    uintptr_t call = without_signature(caller.registers.pc) - 1;
    const struct loaded_image *loaded = image_around(call);
    if (loaded == NULL || image_segment(loaded, call, PF_X).failed) {
        return false;
    }
    *cursor = caller;
    return true;
}

static bool follow_frame_pointer(struct cursor *cursor) {
    enum { WORD = sizeof(uintptr_t) };
    struct rule rule = {
        .kind = RULE_DIRECT,
        .cfa_register = REGISTER_FP,
        .cfa_offset = 2 * WORD,
        .fp = {-2 * WORD, PLACE_FROM_CFA},
        .return_address = {-WORD, PLACE_FROM_CFA},
    };
    if (cursor->registers.fp - cursor->registers.sp > LARGEST_GUESSED_FRAME ||
        !follow(cursor, &rule)) {
        return false;
    }
    // Where a call pushes nothing, the two saved words may be anywhere in the frame.
    cursor->sp_is_unknown = CALL_PUSHES_BYTES == 0;
    return true;
}

bool step_by_any_rule(struct cursor *cursor, const struct rule *rule) {
    switch (rule->kind) {
    case RULE_OUTERMOST:
        return false;
    case RULE_SIGNAL:
        return step_into_context(cursor,
                                 (const void *)(cursor->registers.sp + SIGNAL_CONTEXT_OFFSET));
    case RULE_UNKNOWN:
        return follow_fresh_call(cursor) || follow_frame_pointer(cursor);
    default:
        return follow(cursor, rule);
    }
}
