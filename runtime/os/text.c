#include "os/text.h"

struct text text_in(char *buffer, size_t capacity) {
    buffer[0] = '\0';
    return (struct text){.bytes = buffer, .capacity = capacity};
}

void text_add_byte(struct text *text, char byte) {
    if (text->length + 1 < text->capacity) {
        text->bytes[text->length++] = byte;
        text->bytes[text->length] = '\0';
    }
}

void text_add(struct text *text, const char *words) {
    for (; *words != '\0'; words++) {
        text_add_byte(text, *words);
    }
}

void text_cut(struct text *text, size_t length) {
    text->length = length;
    text->bytes[length] = '\0';
}

// How many of the `length` bytes make one character of UTF-8, and which. 0 if they are invalid.
static size_t decode(const char *bytes, size_t length, uint32_t *character) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint32_t first = (unsigned char)bytes[0];
    size_t count = (size_t)__builtin_clz(~(first << 24));
    *character = first & 0x7FU >> count;
    if (count == 0) {
        return 1;
    }
    if (count == 1 || count > min_size(length, 4)) {
        return 0;
    }
    for (size_t index = 1; index < count; index++) {
        if ((bytes[index] & 0xC0) != 0x80) {
            return 0;
        }
        *character = *character << 6 | (bytes[index] & 0x3F);
    }
    bool is_surrogate = *character >= 0xD800 && *character <= 0xDFFF;
    return *character < least[count] || *character > 0x10FFFF || is_surrogate ? 0 : count;
}

// What a terminal obeys, or a reader takes for the end of a line.
static bool is_control(uint32_t character) {
    return character < ' ' || (character >= 0x7F && character < 0xA0) || character == 0x2028 ||
           character == 0x2029;
}

static void add_safely(struct text *text, const char *bytes, size_t length, size_t limit,
                       bool as_json) {
    size_t index = 0;
    while (index < min_size(length, limit)) {
        uint32_t character = 0;
        size_t count = decode(bytes + index, length - index, &character);
        if (count == 0) {
            text_add(text, as_json ? "\uFFFD" : "?");
        } else if (is_control(character) && as_json) {
            text_add(text, "\\u");
            text_add_digits(text, character, 16, 4);
        } else if (is_control(character)) {
            text_add(text, "?");
        } else {
            text_add(text, as_json && (character == '"' || character == '\\') ? "\\" : "");
            for (size_t part = 0; part < count; part++) {
                text_add_byte(text, bytes[index + part]);
            }
        }
        index += max_size(count, 1);
    }
    text_add(text, index < length ? "..." : "");
}

// As much of the length as add_safely looks at: the character at the limit, and a byte more.
static size_t length_near(const char *string, size_t limit) {
    size_t length = 0;
    while (string[length] != '\0' && excess_over(length, limit) < 4) {
        length++;
    }
    return length;
}

void text_add_foreign(struct text *text, const char *bytes, size_t length, size_t limit) {
    add_safely(text, bytes, length, limit, false);
}

void text_add_name(struct text *text, const char *name, size_t limit) {
    add_safely(text, name, length_near(name, limit), limit, false);
}

void text_add_json(struct text *text, const char *string, size_t limit) {
    text_add(text, "\"");
    add_safely(text, string, length_near(string, limit), limit, true);
    text_add(text, "\"");
}

void text_add_digits(struct text *text, size_t number, unsigned base, size_t width) {
    char digits[20];
    size_t count = 0;
    do {
        digits[count++] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number != 0 || count < min_size(width, sizeof digits));
    while (count != 0) {
        text_add_byte(text, digits[--count]);
    }
}

void text_add_number(struct text *text, size_t number) {
    text_add_digits(text, number, 10, 1);
}

void text_add_address(struct text *text, uintptr_t address) {
    text_add(text, "0x");
    text_add_digits(text, address, 16, 1);
}
