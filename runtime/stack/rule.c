// Runs DWARF's call frame instructions, following only the CFA, the frame pointer and the return
// address.
#include "stack/rule.h"

#include "stack/machine.h"

enum instruction {
    NOP,
    ADVANCE_1 = 0x02,
    ADVANCE_2,
    ADVANCE_4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    IN_REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEFINE_CFA,
    DEFINE_CFA_REGISTER,
    DEFINE_CFA_OFFSET,
    DEFINE_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_SIGNED,
    DEFINE_CFA_SIGNED,
    DEFINE_CFA_OFFSET_SIGNED,
    VALUE_OFFSET,
    VALUE_OFFSET_SIGNED,
    VALUE_EXPRESSION,
    TOGGLE_SIGNATURE = 0x2D,
    ARGUMENTS_SIZE,
    // These hold an operand in their low six bits.
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xC0,
};

enum { DEREFERENCE = 0x06, ADD_CONSTANT = 0x23, REGISTER_PLUS = 0x70 }; // in expressions
enum { MOST_REMEMBERED = 4 };                                           // compilers use one

struct interpreter {
    const struct description *description;
    struct reader program;
    uintptr_t location;
    struct rule rule;
    struct rule initial;
    struct rule remembered[MOST_REMEMBERED];
    size_t remembered_count;
};

static bool fits(uint64_t number) {
    return (int64_t)number == (int32_t)number;
}

static void set_place(struct interpreter *state, uint64_t column, enum place_kind kind,
                      uint64_t number) {
    struct place place = {(int32_t)number, (uint8_t)(fits(number) ? kind : PLACE_UNKNOWN)};
    if (column == state->description->return_column) {
        state->rule.return_address = place;
    } else if (column == REGISTER_FP) {
        state->rule.fp = place;
    }
}

static void restore_place(struct interpreter *state, uint64_t column) {
    struct place place = column == REGISTER_FP ? state->initial.fp : state->initial.return_address;
    set_place(state, column, place.kind, (uint64_t)place.number);
}

static void set_cfa(struct rule *rule, uint64_t column, uint64_t offset) {
    rule->kind = column < REGISTER_COUNT && fits(offset) ? RULE_DIRECT : RULE_UNKNOWN;
    rule->cfa_register = (uint8_t)min_size(column, REGISTER_COUNT);
    rule->cfa_offset = (int32_t)offset;
}

// Functions that realign their stack keep the CFA in memory: *(register + offset) + addend.
static void set_cfa_by_expression(struct rule *rule, struct reader expression) {
    uint64_t column = read_fixed(&expression, 1) - REGISTER_PLUS;
    set_cfa(rule, column, read_signed(&expression));
    if (reader_left(&expression) == 0 && !expression.failed) {
        return;
    }
    bool known = rule->kind == RULE_DIRECT && read_fixed(&expression, 1) == DEREFERENCE;
    uint64_t addend = 0;
    if (reader_left(&expression) != 0) {
        known &= read_fixed(&expression, 1) == ADD_CONSTANT;
        addend = read_unsigned(&expression);
    }
    known &= addend <= UINT8_MAX && reader_left(&expression) == 0 && !expression.failed;
    rule->kind = known ? RULE_INDIRECT : RULE_UNKNOWN;
    rule->cfa_addend = (uint8_t)addend;
}

static void set_place_by_expression(struct interpreter *state, uint64_t column,
                                    struct reader expression) {
    bool known = read_fixed(&expression, 1) == REGISTER_PLUS + REGISTER_FP;
    uint64_t offset = read_signed(&expression);
    known &= reader_left(&expression) == 0 && !expression.failed;
    set_place(state, column, known ? PLACE_FROM_FP : PLACE_UNKNOWN, offset);
}

static struct reader read_expression(struct reader *program) {
    return read_part(program, read_unsigned(program));
}

// The instructions whose first operand is a register. False for any other.
static bool run_on_column(struct interpreter *state, unsigned instruction, uint64_t column) {
    struct reader *program = &state->program;
    uint64_t factor = state->description->data_factor;
    switch (instruction) {
    case OFFSET:
    case OFFSET_EXTENDED:
        set_place(state, column, PLACE_FROM_CFA, read_unsigned(program) * factor);
        return true;
    case OFFSET_SIGNED:
        set_place(state, column, PLACE_FROM_CFA, read_signed(program) * factor);
        return true;
    case RESTORE:
    case RESTORE_EXTENDED:
        restore_place(state, column);
        return true;
    case UNDEFINED:
        set_place(state, column, PLACE_UNDEFINED, 0);
        return true;
    case SAME_VALUE:
        set_place(state, column, PLACE_REGISTER, column);
        return true;
    case IN_REGISTER:
        set_place(state, column, PLACE_REGISTER, read_unsigned(program));
        return true;
    case EXPRESSION:
        set_place_by_expression(state, column, read_expression(program));
        return true;
    case VALUE_EXPRESSION:
        read_expression(program);
        set_place(state, column, PLACE_UNKNOWN, 0);
        return true;
    case VALUE_OFFSET:
    case VALUE_OFFSET_SIGNED:
        set_place(state, column, PLACE_UNKNOWN, read_unsigned(program));
        return true;
    case DEFINE_CFA:
        set_cfa(&state->rule, column, read_unsigned(program));
        return true;
    case DEFINE_CFA_SIGNED:
        set_cfa(&state->rule, column, read_signed(program) * factor);
        return true;
    case DEFINE_CFA_REGISTER:
        set_cfa(&state->rule, column, (uint64_t)state->rule.cfa_offset);
        return true;
    default:
        return false;
    }
}

static bool run_instruction(struct interpreter *state) {
    struct reader *program = &state->program;
    struct rule *rule = &state->rule;
    const struct description *description = state->description;
    unsigned byte = (unsigned)read_fixed(program, 1);
    unsigned operand = byte % ADVANCE;
    unsigned instruction = byte < ADVANCE ? byte : byte - operand;
    switch (instruction) {
    case NOP:
    case TOGGLE_SIGNATURE: // every return address is stripped
        return true;
    case ARGUMENTS_SIZE:
        read_unsigned(program);
        return true;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        operand = (unsigned)read_fixed(program, 1U << (instruction - ADVANCE_1));
        __attribute__((fallthrough));
    case ADVANCE:
        state->location += operand * description->code_factor;
        return true;
    case REMEMBER_STATE:
        state->remembered[state->remembered_count % MOST_REMEMBERED] = *rule;
        return ++state->remembered_count <= MOST_REMEMBERED;
    case RESTORE_STATE:
        *rule = state->remembered[--state->remembered_count % MOST_REMEMBERED];
        return state->remembered_count < MOST_REMEMBERED;
    case DEFINE_CFA_OFFSET:
        set_cfa(rule, rule->cfa_register, read_unsigned(program));
        return true;
    case DEFINE_CFA_OFFSET_SIGNED:
        set_cfa(rule, rule->cfa_register, read_signed(program) * description->data_factor);
        return true;
    case DEFINE_CFA_EXPRESSION:
        set_cfa_by_expression(rule, read_expression(program));
        return true;
    default:
        return run_on_column(state, instruction, byte < ADVANCE ? read_unsigned(program) : operand);
    }
}

static bool run(struct interpreter *state, struct reader program, uintptr_t address) {
    state->program = program;
    while (reader_left(&state->program) != 0 && state->location <= address) {
        if (!run_instruction(state) || state->program.failed) {
            return false;
        }
    }
    return true;
}

static bool is_plain(const struct rule *rule) {
    return rule->kind == RULE_DIRECT && rule->return_address.kind == PLACE_FROM_CFA &&
           (rule->cfa_register == REGISTER_SP || rule->cfa_register == REGISTER_FP) &&
           (rule->fp.kind == PLACE_FROM_CFA ||
            (rule->fp.kind == PLACE_REGISTER && rule->fp.number == REGISTER_FP));
}

struct rule rule_at(const struct description *description, uintptr_t address) {
    struct interpreter state = {.description = description, .location = description->start};
    state.rule.cfa_register = REGISTER_COUNT;
    set_place(&state, REGISTER_FP, PLACE_REGISTER, REGISTER_FP);
    set_place(&state, description->return_column, PLACE_REGISTER, description->return_column);
    bool understood = run(&state, description->common_program, address);
    state.initial = state.rule;
    if (!understood || !run(&state, description->program, address)) {
        state.rule.kind = RULE_UNKNOWN;
    } else if (state.rule.return_address.kind == PLACE_UNDEFINED) {
        state.rule.kind = RULE_OUTERMOST;
    }
    state.rule.is_plain = is_plain(&state.rule);
    return state.rule;
}
