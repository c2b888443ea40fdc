#include "options/slice.h"

#include <string.h>

bool is_blank(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

struct slice trimmed(const char *start, const char *end) {
    while (start < end && is_blank(*start)) {
        start++;
    }
    while (start < end && is_blank(end[-1])) {
        end--;
    }
    return (struct slice){start, (size_t)(end - start)};
}

bool spells(struct slice typed, const char *word) {
    return strlen(word) == typed.length && memcmp(typed.bytes, word, typed.length) == 0;
}

bool parse_number(struct slice typed, size_t *number) {
    *number = 0;
    for (size_t index = 0; index < typed.length; index++) {
        unsigned digit = (unsigned)(typed.bytes[index] - '0');
        if (digit > 9 || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, digit, number)) {
            return false;
        }
    }
    return typed.length != 0;
}

bool take_prefix(struct slice *typed, const char *prefix) {
    size_t length = strlen(prefix);
    if (typed->length < length || memcmp(typed->bytes, prefix, length) != 0) {
        return false;
    }
    *typed = (struct slice){typed->bytes + length, typed->length - length};
    return true;
}
