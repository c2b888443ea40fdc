#include "os/text.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

struct text text_in(char *buffer, size_t capacity) {
    buffer[0] = '\0';
    return (struct text){.bytes = buffer, .capacity = capacity};
}

static void add_byte(struct text *text, char byte) {
    if (text->length + 1 < text->capacity) {
        text->bytes[text->length++] = byte;
        text->bytes[text->length] = '\0';
    }
}

void text_add(struct text *text, const char *words) {
    for (; *words != '\0'; words++) {
        add_byte(text, *words);
    }
}

void text_add_foreign(struct text *text, const char *bytes, size_t length, size_t limit) {
    for (size_t index = 0; index < min_size(length, limit); index++) {
        unsigned char byte = (unsigned char)bytes[index];
        add_byte(text, (char)(byte < ' ' || byte == 0x7F ? '?' : byte));
    }
    if (length > limit) {
        text_add(text, "...");
    }
}

static void add_digits(struct text *text, size_t number, unsigned base) {
    char digits[20];
    size_t count = 0;
    do {
        digits[count++] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number != 0);
    while (count != 0) {
        add_byte(text, digits[--count]);
    }
}

void text_add_number(struct text *text, size_t number) {
    add_digits(text, number, 10);
}

void text_add_address(struct text *text, uintptr_t address) {
    text_add(text, "0x");
    add_digits(text, address, 16);
}

// Raw system calls throughout, because libc's are cancellation points and free must not be one.
void print_message(const char *message) {
    int saved_errno = errno;
    // A reader that has gone must not kill a program that was meant to go on.
    const uint64_t broken_pipe = (uint64_t)1 << (SIGPIPE - 1);
    uint64_t blocked = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &broken_pipe, &blocked, sizeof blocked);

    struct iovec parts[] = {{"moat: ", 6}, {(char *)message, strlen(message)}, {"\n", 1}};
    long result = 0;
    do {
        result = syscall(SYS_writev, STDERR_FILENO, parts, COUNT_OF(parts));
    } while (result < 0 && errno == EINTR);

    if (result < 0 && errno == EPIPE) {
        syscall(SYS_rt_sigtimedwait, &broken_pipe, NULL, &(struct timespec){0}, sizeof broken_pipe);
    }
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof blocked);
    errno = saved_errno;
}
