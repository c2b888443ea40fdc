#include "options/slice.h"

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

bool is_quote(char byte) {
    return byte == '"' || byte == '\'';
}

struct slice unquoted(struct slice typed) {
    bool is_quoted = typed.length >= 2 && is_quote(typed.bytes[0]) &&
                     typed.bytes[typed.length - 1] == typed.bytes[0];
    return is_quoted ? (struct slice){typed.bytes + 1, typed.length - 2} : typed;
}

bool is_same_letter(char first, char second) {
    const char case_bit = 'a' - 'A';
    char lower = (char)(first | case_bit);
    return first == second || ((first ^ second) == case_bit && lower >= 'a' && lower <= 'z');
}

bool spells(struct slice typed, const char *word) {
    return take_prefix(&typed, word) && typed.length == 0;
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
    size_t length = 0;
    for (; prefix[length] != '\0'; length++) {
        if (length == typed->length || !is_same_letter(typed->bytes[length], prefix[length])) {
            return false;
        }
    }
    *typed = (struct slice){typed->bytes + length, typed->length - length};
    return true;
}
