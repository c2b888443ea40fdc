#include "fault/machine.h"

#if defined(__x86_64__)

// clang-format off
__asm__(".pushsection .text\n"
        ".globl machine_entries\n"
        ".hidden machine_entries\n"
        ".type machine_entries, @function\n"
        ".balign " SPELL(ENTRY_BYTES) "\n"
        "machine_entries:\n"
        ".cfi_startproc\n"
        ".set .Lentry, 0\n"
        ".rept " SPELL(ENTRY_COUNT) "\n"
        "    endbr64\n"
        "    mov $.Lentry, %ecx\n"
        "    jmp 1f\n"
        "    .balign " SPELL(ENTRY_BYTES) "\n"
        "    .set .Lentry, .Lentry + 1\n"
        ".endr\n"
        "1:  mov %rsp, %r8\n"
        "    sub $24, %rsp\n"
        "    .cfi_adjust_cfa_offset 24\n"
        "    mov %rdi, (%rsp)\n"
        "    mov %rsi, 8(%rsp)\n"
        "    mov %rdx, 16(%rsp)\n"
        "    call handler_dispatch\n"
        "    mov %rax, %r11\n"
        "    mov %rdx, %rcx\n"
        "    mov (%rsp), %rdi\n"
        "    mov 8(%rsp), %rsi\n"
        "    mov 16(%rsp), %rdx\n"
        "    add %rcx, %rsi\n"
        "    add %rcx, %rdx\n"
        "    lea 24(%rsp, %rcx), %rsp\n"
        "    .cfi_adjust_cfa_offset -24\n"
        "    xor %eax, %eax\n"
        "    test %r11, %r11\n"
        "    jz 2f\n"
        "    jmp *%r11\n"
        "2:  ret\n"
        ".cfi_endproc\n"
        ".size machine_entries, . - machine_entries\n"
        ".popsection");
// clang-format on

enum { PAGE_FAULT_TRAP = 14, ERROR_WRITE = 2, ERROR_FETCH = 16 };

bool machine_is_kernel_frame(uintptr_t frame, const siginfo_t *details, const ucontext_t *context) {
    (void)details;
    return frame + sizeof(void *) == (uintptr_t)context; // the return address comes first
}

void machine_move_frame(ucontext_t *copy, uintptr_t shift) {
    if (copy->uc_mcontext.fpregs != NULL) {
        copy->uc_mcontext.fpregs = (fpregset_t)((uintptr_t)copy->uc_mcontext.fpregs + shift);
    }
}

uintptr_t machine_instruction(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

uintptr_t machine_stack_pointer(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

enum access machine_access(const ucontext_t *context) {
    const greg_t *saved = context->uc_mcontext.gregs;
    if (saved[REG_TRAPNO] != PAGE_FAULT_TRAP || (saved[REG_ERR] & ERROR_FETCH)) {
        return ACCESS_NONE;
    }
    return saved[REG_ERR] & ERROR_WRITE ? ACCESS_WRITE : ACCESS_READ;
}

size_t machine_registers(const ucontext_t *context, struct fault_register *registers) {
    static const struct {
        char name[REGISTER_NAME_BYTES];
        uint8_t place;
    } shown[] = {{"rax", REG_RAX}, {"rbx", REG_RBX},   {"rcx", REG_RCX}, {"rdx", REG_RDX},
                 {"rsi", REG_RSI}, {"rdi", REG_RDI},   {"rbp", REG_RBP}, {"rsp", REG_RSP},
                 {"r8", REG_R8},   {"r9", REG_R9},     {"r10", REG_R10}, {"r11", REG_R11},
                 {"r12", REG_R12}, {"r13", REG_R13},   {"r14", REG_R14}, {"r15", REG_R15},
                 {"rip", REG_RIP}, {"eflags", REG_EFL}};
    for (size_t index = 0; index < COUNT_OF(shown); index++) {
        registers[index] = (struct fault_register){
            shown[index].name, (uintptr_t)context->uc_mcontext.gregs[shown[index].place]};
    }
    return COUNT_OF(shown);
}

#endif
