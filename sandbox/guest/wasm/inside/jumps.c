// What LLVM's lowering of setjmp and longjmp calls. It miscompiles a setjmp in the same file.
#include <setjmp.h>

enum { LONGJMP_TAG = 1 };

void __wasm_setjmp(struct moat_jump *target, unsigned label, void *frame) {
    target->frame = frame;
    target->label = label;
}

unsigned __wasm_setjmp_test(const struct moat_jump *target, const void *frame) {
    return target->frame == frame ? target->label : 0;
}

void __wasm_longjmp(struct moat_jump *target, int value) {
    target->thrown.target = target;
    target->thrown.value = value == 0 ? 1 : value;
    __builtin_wasm_throw(LONGJMP_TAG, &target->thrown);
}
