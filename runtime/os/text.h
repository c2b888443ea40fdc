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
void text_add_byte(struct text *text, char byte);
// Takes back all but the first `length` bytes.
void text_cut(struct text *text, size_t length);

// For text that is not ours: control characters and invalid UTF-8 become '?', and only the
// characters that start within `limit` bytes are shown.
void text_add_foreign(struct text *text, const char *bytes, size_t length, size_t limit);
// The same for a terminated string.
void text_add_name(struct text *text, const char *name, size_t limit);
// The same as a JSON string, with its quotes. Invalid UTF-8 becomes U+FFFD.
void text_add_json(struct text *text, const char *string, size_t limit);

// With leading zeros up to `width`. `base` is 10 or 16.
void text_add_digits(struct text *text, size_t number, unsigned base, size_t width);
void text_add_number(struct text *text, size_t number);
void text_add_address(struct text *text, uintptr_t address);

// Writes "moat: ", the message and a newline to standard error, as output.h says. Keeps errno.
void print_message(const char *message);
