// What the generated bindings.c gives to each back end, and what it needs from them. MOAT_NAME is
// the library's name. Only headers that change no feature macro may come before the library's own.
#ifndef MOAT_GUEST_BINDINGS_H
#define MOAT_GUEST_BINDINGS_H

#define MOAT_PASTE(library, name) moat_##library##_##name
#define MOAT_EXPAND(library, name) MOAT_PASTE(library, name)
#define MOAT_NAMED(name) MOAT_EXPAND(MOAT_NAME, name)

typedef __UINT32_TYPE__ moat_u32;
typedef __UINT64_TYPE__ moat_word;
typedef __UINTPTR_TYPE__ moat_address;
typedef void (*moat_function)(void);

// Both read all their words before they call, so a nested call may overwrite them.
moat_word MOAT_NAMED(call_function)(moat_u32 function, const moat_word *words);
moat_word MOAT_NAMED(call_pointer)(moat_u32 shape, moat_function pointer, const moat_word *words);

// MOAT_CALLBACKS_OF_A_SHAPE for each shape. Each passes its own index here to call_host.
extern const moat_function MOAT_NAMED(trampolines)[];
moat_word MOAT_NAMED(call_host)(moat_u32 callback, const moat_word *words, moat_u32 count);

static inline float moat_to_float(moat_word word) {
    float value;
    __builtin_memcpy(&value, &word, sizeof value);
    return value;
}

static inline double moat_to_double(moat_word word) {
    double value;
    __builtin_memcpy(&value, &word, sizeof value);
    return value;
}

static inline moat_word moat_from_float(float value) {
    moat_word word = 0;
    __builtin_memcpy(&word, &value, sizeof value);
    return word;
}

static inline moat_word moat_from_double(double value) {
    moat_word word;
    __builtin_memcpy(&word, &value, sizeof value);
    return word;
}

#endif
