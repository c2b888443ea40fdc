#include "fault/operands.h"

#include "fault/memory.h"

#if defined(__x86_64__)

// As instructions number the registers.
enum { STACK_POINTER = 4, FRAME_POINTER = 5, SOURCE = 6, DESTINATION = 7, UPPER_REGISTERS = 8 };
enum { EXTEND_BASE = 1, EXTEND_INDEX = 2 };
enum { MODE_PLAIN, MODE_SHORT_OFFSET, MODE_LONG_OFFSET, MODE_REGISTER };
// Added to an opcode that is not in the one-byte map.
enum { ESCAPED = 0x100 };

struct decoder {
    const struct fault *fault;
    size_t position;
    unsigned extensions;
};

// Zeros past the end.
static unsigned next_byte(struct decoder *decoder) {
    const struct excerpt *code = &decoder->fault->code;
    size_t position = decoder->position++;
    return position < code->count ? code->bytes[position] : 0;
}

static uintptr_t register_value(const struct decoder *decoder, unsigned number,
                                unsigned extension) {
    static const uint8_t places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                     REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15};
    number += decoder->extensions & extension ? UPPER_REGISTERS : 0;
    return (uintptr_t)decoder->fault->context->uc_mcontext.gregs[places[number]];
}

// Segments, operand and address sizes, lock and repeats.
static bool is_prefix(unsigned byte) {
    return (byte & 0xE7) == 0x26 || (byte & 0xFC) == 0x64 || byte == 0xF0 || (byte & 0xFE) == 0xF2;
}

static unsigned read_opcode(struct decoder *decoder) {
    unsigned byte = next_byte(decoder);
    while (is_prefix(byte)) {
        byte = next_byte(decoder);
    }
    if ((byte & 0xF0) == 0x40) { // REX
        decoder->extensions = byte;
        byte = next_byte(decoder);
    }
    if (byte == 0xC5) { // the short VEX
        decoder->position++;
    } else if (byte == 0xC4 || byte == 0x62) { // the long VEX; EVEX
        decoder->extensions = ~next_byte(decoder) >> 5;
        decoder->position += byte == 0xC4 ? 1 : 2;
    } else if (byte != 0x0F) {
        return byte;
    }
    unsigned opcode = next_byte(decoder);
    bool has_third_byte = byte == 0x0F && (opcode == 0x38 || opcode == 0x3A);
    return ESCAPED | (has_third_byte ? next_byte(decoder) : opcode);
}

// Those that fault for want of privilege have no ModRM byte.
static bool may_address_memory(unsigned opcode) {
    if (opcode & ESCAPED) {
        unsigned last = opcode - ESCAPED;
        return last < 0x05 || last > 0x09;
    }
    return opcode != 0xF4 && opcode != 0xFA && opcode != 0xFB && opcode != 0xCD &&
           (opcode & 0xF4) != 0xE4 && (opcode & 0xFC) != 0x6C;
}

static uintptr_t read_offset(struct decoder *decoder, bool is_long) {
    uint32_t offset = 0;
    for (unsigned shift = 0; shift < (is_long ? 32 : 8); shift += 8) {
        offset |= next_byte(decoder) << shift;
    }
    return (uintptr_t)(is_long ? (int32_t)offset : (int8_t)offset);
}

// The whole address, then its base and its index.
static struct operands read_address(struct decoder *decoder, unsigned mode, unsigned base_number) {
    uintptr_t index = 0;
    unsigned scale = 0;
    bool has_index_byte = base_number == STACK_POINTER;
    if (has_index_byte) {
        unsigned byte = next_byte(decoder);
        unsigned number = byte >> 3 & 7;
        if (number != STACK_POINTER || (decoder->extensions & EXTEND_INDEX)) {
            index = register_value(decoder, number, EXTEND_INDEX);
        }
        scale = byte >> 6;
        base_number = byte & 7;
    }
    bool has_base = mode != MODE_PLAIN || base_number != FRAME_POINTER;
    uintptr_t offset =
        mode == MODE_PLAIN && has_base ? 0 : read_offset(decoder, mode != MODE_SHORT_OFFSET);
    uintptr_t base = has_base         ? register_value(decoder, base_number, EXTEND_BASE)
                     : has_index_byte ? 0
                                      : decoder->fault->code.address + decoder->position;
    return (struct operands){{base + (index << scale) + offset, base, index}, 3, false};
}

// If the target can be read, then it is the target that is at fault.
static struct operands jump_through(struct operands address) {
    uintptr_t target = 0;
    bool is_read = memory_read(&target, address.pointers[0], sizeof target) == sizeof target;
    return is_read ? (struct operands){{target}, 1, true} : address;
}

struct operands operands_of(const struct fault *fault) {
    struct decoder decoder = {fault, 0, 0};
    unsigned opcode = read_opcode(&decoder);
    uintptr_t source = register_value(&decoder, SOURCE, 0);
    uintptr_t destination = register_value(&decoder, DESTINATION, 0);
    switch (opcode & ~1U) {
    case 0xA4: // movs
    case 0xA6: // cmps
        return (struct operands){{source, destination}, 2, false};
    case 0xAA: // stos
    case 0xAE: // scas
        return (struct operands){{destination}, 1, false};
    case 0xAC: // lods
        return (struct operands){{source}, 1, false};
    case 0xC2: // ret
        return jump_through(
            (struct operands){{register_value(&decoder, STACK_POINTER, 0)}, 1, false});
    default:
        break;
    }
    unsigned byte = next_byte(&decoder);
    unsigned operation = byte >> 3 & 7;
    bool is_jump = opcode == 0xFF && (operation == 2 || operation == 4); // call, jmp
    if (byte >> 6 == MODE_REGISTER) {
        return (struct operands){{register_value(&decoder, byte & 7, EXTEND_BASE)}, is_jump, true};
    }
    struct operands address = read_address(&decoder, byte >> 6, byte & 7);
    if (decoder.position > fault->code.count || !may_address_memory(opcode)) {
        return (struct operands){0};
    }
    return is_jump ? jump_through(address) : address;
}

#else

struct operands operands_of(const struct fault *fault) {
    (void)fault;
    return (struct operands){0};
}

#endif
