#include "fault/machine.h"

#if defined(__aarch64__)

// clang-format off
__asm__(".pushsection .text\n"
        ".globl machine_entries\n"
        ".hidden machine_entries\n"
        ".type machine_entries, %function\n"
        ".balign " SPELL(ENTRY_BYTES) "\n"
        "machine_entries:\n"
        ".cfi_startproc\n"
        ".set .Lentry, 0\n"
        ".rept " SPELL(ENTRY_COUNT) "\n"
        "    hint #34\n" // bti c
        "    mov x3, #.Lentry\n"
        "    b 1f\n"
        "    .balign " SPELL(ENTRY_BYTES) "\n"
        "    .set .Lentry, .Lentry + 1\n"
        ".endr\n"
        "1:  mov x4, sp\n"
        "    stp x29, x30, [sp, #-48]!\n"
        "    .cfi_adjust_cfa_offset 48\n"
        "    .cfi_rel_offset x29, 0\n"
        "    .cfi_rel_offset x30, 8\n"
        "    stp x0, x1, [sp, #16]\n"
        "    str x2, [sp, #32]\n"
        "    bl handler_dispatch\n"
        "    mov x16, x0\n"
        "    mov x3, x1\n"
        "    ldp x0, x1, [sp, #16]\n"
        "    ldr x2, [sp, #32]\n"
        "    ldp x29, x30, [sp], #48\n"
        "    .cfi_adjust_cfa_offset -48\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    cbz x16, 2f\n"
        "    add x1, x1, x3\n"
        "    add x2, x2, x3\n"
        "    add x29, x29, x3\n"
        "    add sp, sp, x3\n"
        "    br x16\n"
        "2:  ret\n"
        ".cfi_endproc\n"
        ".size machine_entries, . - machine_entries\n"
        ".popsection");
// clang-format on

// In the exception syndrome register.
enum {
    CLASS_SHIFT = 26,
    CLASS_MASK = 63,
    CLASS_DATA_ABORT = 0x24,
    WRITE_BIT = 64,
    CACHE_BIT = 256
};

// One of the records that follow the registers, or NULL.
static void *record_in(const ucontext_t *context, uint32_t magic) {
    const unsigned char *records = context->uc_mcontext.__reserved;
    for (size_t offset = 0; offset < sizeof context->uc_mcontext.__reserved;) {
        struct _aarch64_ctx *record = (struct _aarch64_ctx *)(records + offset);
        if (record->magic == magic || record->size == 0) {
            return record->magic == magic ? record : NULL;
        }
        offset += record->size;
    }
    return NULL;
}

bool machine_is_kernel_frame(uintptr_t frame, const siginfo_t *details, const ucontext_t *context) {
    (void)context;
    return frame == (uintptr_t)details;
}

void machine_move_frame(ucontext_t *copy, uintptr_t shift) {
    struct extra_context *extra = record_in(copy, EXTRA_MAGIC);
    if (extra != NULL) {
        extra->datap += shift;
    }
}

uintptr_t machine_instruction(const ucontext_t *context) {
    return context->uc_mcontext.pc;
}

uintptr_t machine_stack_pointer(const ucontext_t *context) {
    return context->uc_mcontext.sp;
}

enum access machine_access(const ucontext_t *context) {
    const struct esr_context *record = record_in(context, ESR_MAGIC);
    if (record == NULL || (record->esr >> CLASS_SHIFT & CLASS_MASK) != CLASS_DATA_ABORT) {
        return ACCESS_NONE;
    }
    return (record->esr & (WRITE_BIT | CACHE_BIT)) == WRITE_BIT ? ACCESS_WRITE : ACCESS_READ;
}

size_t machine_registers(const ucontext_t *context, struct fault_register *registers) {
    static const char names[][REGISTER_NAME_BYTES] = {
        "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
        "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
        "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30"};
    const mcontext_t *saved = &context->uc_mcontext;
    size_t count = 0;
    for (; count < COUNT_OF(names); count++) {
        registers[count] = (struct fault_register){names[count], saved->regs[count]};
    }
    registers[count++] = (struct fault_register){"sp", saved->sp};
    registers[count++] = (struct fault_register){"pc", saved->pc};
    registers[count++] = (struct fault_register){"pstate", saved->pstate};
    return count;
}

#endif
