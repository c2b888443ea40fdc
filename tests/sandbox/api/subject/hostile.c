#include "hostile.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Hides from the compiler what it would otherwise remove.
static void *volatile sink;
static volatile int is_true = 1;

char *pointer_to(uint64_t address) {
    return (char *)(uintptr_t)address;
}

uint64_t same_number(uint64_t number) {
    return number;
}

void write_to(uint64_t address, int value) {
    *(volatile int *)(uintptr_t)address = value;
}

void fill_from(char *start, uint64_t bytes) {
    for (volatile char *next = start; bytes != 0; bytes--) {
        *next++ = 'x';
    }
}

void call_neighbour_of(int (*function)(int), int distance) {
    ((int (*)(int))((uintptr_t)function + distance))(0);
}

void call_forever(int (*function)(int)) {
    while (is_true) {
        function(0);
    }
}

static jmp_buf way_out;

void jump_out(void) {
    longjmp(way_out, 1);
}

void wait_for_jump(void (*function)(void)) {
    if (setjmp(way_out) == 0) {
        function();
    }
}

// It touches no memory.
void loop_forever(void) {
    for (;;) {
    }
}

// It is nearly always inside the host's memset.
void fill_forever(void) {
    enum { BYTES = 16 << 20 };
    sink = malloc(BYTES);
    while (is_true) {
        memset(sink, 1, BYTES);
    }
}

// It keeps nothing on the stack in a module's memory, so under wasm the native stack is what fills.
int recurse_forever(int depth) {
    static int (*volatile again)(int) = recurse_forever;
    return again(depth + 1) ^ again(depth + 2);
}

void allocate_forever(void) {
    while (is_true) {
        sink = malloc(100000);
    }
}

int divide(int left, int right) {
    return left / right;
}

void complain_and_abort(void) {
    fputs("bad \033[2Jinput\n", stderr);
    abort();
}

void exit_with(int status) {
    _Exit(status);
}

int read_file(const char *path) {
    FILE *file = fopen(path, "r");
    return file != NULL && fclose(file) == 0;
}

int create_file(const char *path) {
    const int file = open(path, O_WRONLY | O_CREAT, 0600);
    return file >= 0 && close(file) == 0;
}

int read_variable(const char *name) {
    return getenv(name) != NULL;
}

int write_descriptor(int descriptor) {
    return write(descriptor, "x", 1) == 1;
}
