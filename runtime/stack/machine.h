// What unwinding needs to know of the processor. Registers have their DWARF numbers.
#pragma once

#include "os/base.h"

#include <signal.h>
#include <ucontext.h>

struct registers {
    uintptr_t pc, sp, fp;
};

#if defined(__x86_64__)

enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16, REGISTER_COUNT = 16 };
enum { CALL_PUSHES_BYTES = 8, SIGNAL_CONTEXT_OFFSET = 0 };
#define SIGNAL_RETURN_CODE "\x48\xC7\xC0\x0F\x00\x00\x00\x0F\x05" // mov $15, %rax; syscall

FAST_PATH struct registers registers_here(void) {
    struct registers here;
    __asm__ volatile("mov %%rbp, %0; mov %%rsp, %1; lea 0(%%rip), %2"
                     : "=a"(here.fp), "=c"(here.sp), "=d"(here.pc));
    return here;
}

static inline const void *saved_pc(const ucontext_t *context) {
    return &context->uc_mcontext.gregs[REG_RIP];
}

static inline const void *saved_register(const ucontext_t *context, unsigned number) {
    static const uint8_t places[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    return &context->uc_mcontext.gregs[places[number]];
}

FAST_PATH uintptr_t without_signature(uintptr_t return_address) {
    return return_address;
}

#elif defined(__aarch64__)

enum { REGISTER_FP = 29, REGISTER_RETURN = 30, REGISTER_SP = 31, REGISTER_COUNT = 32 };
enum { CALL_PUSHES_BYTES = 0, SIGNAL_CONTEXT_OFFSET = sizeof(siginfo_t) };
#define SIGNAL_RETURN_CODE "\x68\x11\x80\xD2\x01\x00\x00\xD4" // mov x8, #139; svc #0

// Claiming to change x30 makes the function save its return address first.
FAST_PATH struct registers registers_here(void) {
    struct registers here;
    __asm__ volatile("mov %0, x29; mov %1, sp; adr %2, ."
                     : "=r"(here.fp), "=r"(here.sp), "=r"(here.pc)
                     :
                     : "x30");
    return here;
}

static inline const void *saved_pc(const ucontext_t *context) {
    return &context->uc_mcontext.pc;
}

static inline const void *saved_register(const ucontext_t *context, unsigned number) {
    return number == REGISTER_SP ? &context->uc_mcontext.sp : &context->uc_mcontext.regs[number];
}

FAST_PATH uintptr_t without_signature(uintptr_t return_address) {
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint #7" : "+r"(link)); // xpaclri, which does nothing without pointer authentication
    return link;
}

#endif
