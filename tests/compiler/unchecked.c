// The part of the cases that is never recompiled.
#include "cases.h"

#include <setjmp.h>

enum { MOST_CASES = 256, PLAIN_STACK_BYTES = 16384, STRETCH = 200 };

static struct {
    const char *name;
    void (*run)(void);
} cases[MOST_CASES];
static size_t case_count;
static jmp_buf *catcher;

void add_case(const char *name, void (*run)(void)) {
    cases[case_count].name = name;
    cases[case_count++].run = run;
}

long hidden(long value) {
    return value;
}

void *use(const volatile void *pointer) {
    return (void *)pointer;
}

int holds(const void *pointer, int value, size_t bytes) {
    const volatile unsigned char *each = pointer;
    while (bytes != 0 && each[bytes - 1] == value) {
        bytes--;
    }
    return bytes == 0;
}

void *filled(int value, size_t bytes) {
    return memset(malloc(bytes), value, bytes);
}

void *plus(void *pointer, long bytes) {
    return (char *)pointer + bytes;
}

void catch_jump(void (*work)(void)) {
    jmp_buf here;
    catcher = &here;
    if (setjmp(here) == 0) {
        work();
    }
    catcher = NULL;
}

void jump_out(void) {
    longjmp(*catcher, 1);
}

void with_plain_stack(void (*visit)(char *bytes, size_t count)) {
    char bytes[PLAIN_STACK_BYTES];
    for (size_t start = 0; start + STRETCH <= sizeof bytes; start += sizeof(long)) {
        visit(bytes + start, STRETCH);
    }
}

int main(int count, char **arguments) {
    for (size_t index = 0; index < case_count && count == 2; index++) {
        if (strcmp(cases[index].name, arguments[1]) == 0) {
            cases[index].run();
            return 0;
        }
    }
    return 2;
}
