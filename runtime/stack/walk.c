#include "stack/walk.h"

// With room for frames that are left out.
enum { MOST_STEPS = 3 * STACK_DEPTH };
enum { FARTHEST_FRAME = 256 };

// `*loaded` is the image of the frame before, which cannot have been closed since.
FAST_PATH record_id site_of(uintptr_t address, struct loaded_image **loaded, bool must_be_code) {
    if (*loaded == NULL || address - (*loaded)->start >= (*loaded)->bytes) {
        *loaded = image_around(address);
    }
    record_id id = site_intern(address, *loaded, 0);
    return LIKELY(id != 0) ? id : site_create(address, *loaded, must_be_code);
}

static void add_clue(struct evidence *evidence, uintptr_t place) {
    size_t distance = (place - evidence->sp) / sizeof(uintptr_t);
    if (evidence->count >= MEMO_CLUES || distance >> (64 - CLUE_VALUE_BITS) != 0) {
        evidence->count = MEMO_CLUES + 1;
        return;
    }
    clue value = *(const uintptr_t *)place & (((clue)1 << CLUE_VALUE_BITS) - 1);
    evidence->clues[evidence->count++] = distance << CLUE_VALUE_BITS | value;
}

// After a step by `rule`, whether or not the stack has ended there.
static void note_step(struct evidence *evidence, const struct cursor *cursor,
                      const struct rule *rule, bool has_stepped) {
    if (!has_stepped || !rule->is_plain) {
        evidence->count = rule->kind == RULE_OUTERMOST ? evidence->count : MEMO_CLUES + 1;
        return;
    }
    uintptr_t cfa = cursor->registers.sp;
    if (rule->cfa_register == REGISTER_FP && evidence->fp_place != 0) {
        add_clue(evidence, evidence->fp_place);
    }
    if (rule->fp.kind == PLACE_FROM_CFA) {
        evidence->fp_place = cfa + (uintptr_t)rule->fp.number;
    }
    add_clue(evidence, cfa + (uintptr_t)rule->return_address.number);
}

// The trail starts at the frame whose `pc` is `first`. The cursor starts at an exact instruction.
FAST_PATH void walk(struct trail *trail, struct cursor *cursor, uintptr_t first, size_t most,
                    struct evidence *evidence) {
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
        if (depth == most) {
            break;
        }
        bool has_stepped = step(cursor, &site->rule);
        if (evidence != NULL) {
            note_step(evidence, cursor, &site->rule, has_stepped);
        }
        if (!has_stepped) {
            break;
        }
        pc = without_signature(cursor->registers.pc);
        is_exact = cursor->context != NULL;
    }
    trail->depth = depth;
}

void walk_from(struct trail *trail, struct cursor *cursor, const void *return_address, size_t depth,
               struct evidence *evidence) {
    uintptr_t first = without_signature((uintptr_t)return_address);
    walk(trail, cursor, first, depth, evidence);
    if (trail->depth == 0) {
        struct loaded_image *loaded = NULL;
        trail->sites[0] = site_of(first - 1, &loaded, false);
        trail->depth = trail->sites[0] != 0;
    }
}

void walk_from_call(struct trail *trail, const void *return_address) {
    struct cursor cursor = {.registers = registers_here()};
    cursor.readable = readable_above(cursor.registers.sp);
    walk_from(trail, &cursor, return_address, STACK_DEPTH, NULL);
}

void walk_from_signal(struct trail *trail, const ucontext_t *context) {
    struct cursor cursor = {.readable = {(uintptr_t)context, sizeof *context}};
    step_into_context(&cursor, context);
    walk(trail, &cursor, cursor.registers.pc, STACK_DEPTH, NULL);
}

bool walk_finds_frame(const void *cfa, const void *site, const void *variable) {
    struct cursor cursor = {.registers = registers_here()};
    cursor.readable = readable_above(cursor.registers.sp);
    struct loaded_image *loaded = NULL;
    bool is_exact = true;
    for (size_t steps = 0; steps < FARTHEST_FRAME; steps++) {
        uintptr_t sp = cursor.registers.sp;
        record_id id =
            site_of(without_signature(cursor.registers.pc) - !is_exact, &loaded, !is_exact);
        const struct site *met = id != 0 ? record_at(id) : NULL;
        if (met == NULL || !step(&cursor, &met->rule)) {
            return false;
        }
        if (cursor.registers.sp == (uintptr_t)cfa) {
            id = site_of(without_signature((uintptr_t)site) - 1, &loaded, true);
            return id != 0 && met->function != 0 && sp <= (uintptr_t)variable &&
                   met->function == ((const struct site *)record_at(id))->function;
        }
        is_exact = cursor.context != NULL;
    }
    return false;
}

void trail_expand(struct stack *stack, const record_id *trail, size_t depth) {
    stack->depth = depth;
    for (size_t index = 0; index < depth; index++) {
        stack->frames[index] = site_frame(trail[index]);
    }
}
