// Replaces some of wasm2c's macros. `moat sandbox bind` includes it in wasm2c's output, between
// their definitions and their first use.
#ifndef MOAT_GUEST_ACCESS_H
#define MOAT_GUEST_ACCESS_H

// An address has 32 bits and its offset 32 more, and the host reserves all that they can reach.
// With the memory at a fixed distance, no base has to be fetched again after each store.
#undef MEM_ADDR
#define MEM_ADDR(memory, address, bytes) \
    ((uint8_t *)(memory) +               \
     (MOAT_WASM_INSTANCE_BYTES - offsetof(struct instance, guest.w2c_memory)) + (address))

// These keep a load whose value is unused, only so that it may trap.
#undef FORCE_READ_INT
#undef FORCE_READ_FLOAT
#define FORCE_READ_INT(value)
#define FORCE_READ_FLOAT(value)

static inline uintptr_t native_stack_pointer(void) {
    uintptr_t pointer;
#if defined(__x86_64__)
    __asm__("mov %%rsp, %0" : "=r"(pointer));
#else
    __asm__("mov %0, sp" : "=r"(pointer));
#endif
    return pointer;
}

// A guard page would need a signal stack in each of the host's threads.
#undef FUNC_PROLOGUE
#undef FUNC_EPILOGUE
#define FUNC_PROLOGUE                                                                     \
    if (UNLIKELY((uintptr_t)instance - native_stack_pointer() > MOAT_WASM_STACK_BYTES)) { \
        wasm_rt_trap(WASM_RT_TRAP_EXHAUSTION);                                            \
    }
#define FUNC_EPILOGUE

#endif
