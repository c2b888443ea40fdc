// `cases NAME` runs one case. A comment `// KIND ACCESS ACTION` marks each line that must be
// reported, and a case without one must be silent. cases.py reads them.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

// From unchecked.c, which the optimiser cannot see into.

void add_case(const char *name, void (*run)(void));
long hidden(long value);
void *use(const volatile void *pointer);
// Whether the bytes are all `value`.
int holds(const void *pointer, int value, size_t bytes);
void *filled(int value, size_t bytes);
void *plus(void *pointer, long bytes);
// Catches what `work` throws with jump_out.
void catch_jump(void (*work)(void));
void jump_out(void);
// Calls `visit` on each stretch of a large stack array that nobody has announced.
void with_plain_stack(void (*visit)(char *bytes, size_t count));

enum { WRONG = 3, HARMED = 4 };

#ifdef __cplusplus
}
#endif

#define CASE(name)                                              \
    static void name(void);                                     \
    __attribute__((constructor)) static void add_##name(void) { \
        add_case(#name, name);                                  \
    }                                                           \
    static void name(void)

#define APART __attribute__((noinline)) static
#define EXPECT(condition) ((condition) ? (void)0 : _Exit(WRONG))
// Without the checks, a case that has this must come to harm.
#define UNHARMED(condition) ((condition) ? (void)0 : _Exit(HARMED))
// In elements, and unknown to the compiler.
#define DISTANCE(from, to) hidden(((intptr_t)(to) - (intptr_t)(from)) / (intptr_t)sizeof *(from))
