// symbols.c knows the lines of the three calls.
void call_back(void (*work)(void));

#ifndef PADDING
#define PADDING 8
#endif

static inline __attribute__((always_inline)) void inlined(void (*work)(void)) {
    work();
    __asm__ volatile("nop");
}

__attribute__((noinline)) static void private_function(void (*work)(void)) {
    volatile char padding[PADDING];
    padding[1] = 0;
    inlined(work);
    (void)padding;
}

void call_back(void (*work)(void)) {
    private_function(work);
    __asm__ volatile("nop");
}
