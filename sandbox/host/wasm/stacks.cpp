#include "stacks.hpp"

#define BEGIN_FUNCTION(name) \
    ".globl " name "\n.hidden " name "\n.type " name ", %function\n" name ":\n"

// Both save the registers that a callee must keep, and describe their frame to debuggers.
#if defined(__x86_64__)

// clang-format off
__asm__(".pushsection .text\n.p2align 4\n"
        BEGIN_FUNCTION("moat_call_on_stack")
        ".cfi_startproc\n"
        "push %rbp\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa %rbp, 16\n"
        ".cfi_offset %rbp, -16\n"
        "push %rbx\n push %r12\n push %r13\n push %r14\n push %r15\n push %rax\n"
        "mov %rsp, (%r8)\n"
        "mov %rcx, %rsp\n"
        "call *%rdx\n"
        "lea -48(%rbp), %rdi\n"
        BEGIN_FUNCTION("moat_return_to")
        "lea 8(%rdi), %rsp\n"
        "pop %r15\n pop %r14\n pop %r13\n pop %r12\n pop %rbx\n pop %rbp\n"
        ".cfi_def_cfa %rsp, 8\n"
        "ret\n"
        ".cfi_endproc\n"
        ".popsection\n");
// clang-format on

const char *moat::detail::instruction_of(const ucontext_t &context) {
    return reinterpret_cast<const char *>(context.uc_mcontext.gregs[REG_RIP]);
}

void moat::detail::redirect(ucontext_t &context, void *left) {
    constexpr greg_t copies_backwards = 0x400;
    context.uc_mcontext.gregs[REG_EFL] &= ~copies_backwards;
    context.uc_mcontext.gregs[REG_RDI] = reinterpret_cast<greg_t>(left);
    context.uc_mcontext.gregs[REG_RIP] = reinterpret_cast<greg_t>(moat_return_to);
}

#elif defined(__aarch64__)

// clang-format off
__asm__(".pushsection .text\n.p2align 4\n"
        BEGIN_FUNCTION("moat_call_on_stack")
        ".cfi_startproc\n"
        "stp x29, x30, [sp, -160]!\n"
        "mov x29, sp\n"
        ".cfi_def_cfa x29, 160\n"
        ".cfi_offset x29, -160\n"
        ".cfi_offset x30, -152\n"
        "stp x19, x20, [sp, 16]\n stp x21, x22, [sp, 32]\n stp x23, x24, [sp, 48]\n"
        "stp x25, x26, [sp, 64]\n stp x27, x28, [sp, 80]\n"
        "stp d8, d9, [sp, 96]\n stp d10, d11, [sp, 112]\n"
        "stp d12, d13, [sp, 128]\n stp d14, d15, [sp, 144]\n"
        "str x29, [x4]\n"
        "mov sp, x3\n"
        "blr x2\n"
        "mov sp, x29\n"
        "b 1f\n"
        BEGIN_FUNCTION("moat_return_to")
        "mov sp, x0\n"
        "1: ldp x19, x20, [sp, 16]\n ldp x21, x22, [sp, 32]\n ldp x23, x24, [sp, 48]\n"
        "ldp x25, x26, [sp, 64]\n ldp x27, x28, [sp, 80]\n"
        "ldp d8, d9, [sp, 96]\n ldp d10, d11, [sp, 112]\n"
        "ldp d12, d13, [sp, 128]\n ldp d14, d15, [sp, 144]\n"
        "ldp x29, x30, [sp], 160\n"
        ".cfi_def_cfa sp, 0\n"
        "ret\n"
        ".cfi_endproc\n"
        ".popsection\n");
// clang-format on

const char *moat::detail::instruction_of(const ucontext_t &context) {
    return reinterpret_cast<const char *>(context.uc_mcontext.pc);
}

void moat::detail::redirect(ucontext_t &context, void *left) {
    context.uc_mcontext.regs[0] = reinterpret_cast<std::uintptr_t>(left);
    context.uc_mcontext.pc = reinterpret_cast<std::uintptr_t>(moat_return_to);
}

#endif
