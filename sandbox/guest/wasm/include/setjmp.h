// WASI's libc has no setjmp. LLVM turns calls of these two names into WebAssembly's exceptions,
// with the help of inside/jumps.c.
#ifndef MOAT_GUEST_SETJMP_H
#define MOAT_GUEST_SETJMP_H

typedef struct moat_jump {
    void *frame;
    unsigned label;
    struct {
        struct moat_jump *target;
        int value;
    } thrown;
} jmp_buf[1], sigjmp_buf[1];

__attribute__((returns_twice)) int setjmp(jmp_buf target);
__attribute__((noreturn)) void longjmp(jmp_buf target, int value);

// There are no signals, and so no mask to save.
#define _setjmp setjmp
#define _longjmp longjmp
#define sigsetjmp(target, saves_mask) setjmp(target)
#define siglongjmp longjmp

#endif
