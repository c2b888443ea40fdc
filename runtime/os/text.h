// Builds and prints messages without malloc, stdio or much stack.
#pragma once

#include "os/base.h"

// Text that does not fit is cut. `bytes` is always terminated.
struct text {
    char *bytes;
    size_t capacity;
    size_t length;
};

struct text text_in(char *buffer, size_t capacity);
void text_add(struct text *text, const char *words);
// For text that is not ours: control characters become '?', and only `limit` bytes are shown.
void text_add_foreign(struct text *text, const char *bytes, size_t length, size_t limit);
void text_add_number(struct text *text, size_t number);
void text_add_address(struct text *text, uintptr_t address);

// Writes "moat: ", the message and a newline to standard error in one call. Keeps errno.
void print_message(const char *message);
