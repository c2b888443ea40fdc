// A library that stands between Moat and glibc, as fakeroot does, and is relocated before Moat.
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int strverscmp(const char *one, const char *other) {
    return one[0] + other[0];
}

// Each leans on the other name that Moat serves with it.
void *memmove(void *to, const void *from, size_t count) {
    if ((char *)to + count <= (const char *)from || (const char *)from + count <= (char *)to) {
        return memcpy(to, from, count);
    }
    bcopy(from, to, count); // NOLINT(clang-analyzer-security.insecureAPI.bcopy)
    return to;
}

size_t strnlen(const char *text, size_t limit) {
    size_t length = strlen(text);
    return length < limit ? length : limit;
}

static char heard[100];
static int heard_bytes;

// Without the v forms.
#define HEARS(name, ...)                                                   \
    int heard_##name(__VA_ARGS__, const char *format, ...) __asm__(#name); \
    int heard_##name(__VA_ARGS__, const char *format, ...) {               \
        va_list arguments;                                                 \
        va_start(arguments, format);                                       \
        heard_bytes += sprintf(heard + heard_bytes, "<%d>", number);       \
        int length = vsprintf(heard + heard_bytes, format, arguments);     \
        heard_bytes += length;                                             \
        va_end(arguments);                                                 \
        return length;                                                     \
    }

HEARS(syslog, int number)
HEARS(__syslog_chk, int number, int flag __attribute__((unused)))
HEARS(dprintf, int number)

const char *interposer_heard(void) {
    heard_bytes = 0;
    return heard;
}

static int right(void) {
    return 1;
}

static int wrong(void) {
    return 0;
}

// Those that need the locale do not work this early in glibc either.
static bool other_families_work(void) {
    char text[40] = "avx";
    int file = open("/dev/zero", O_RDWR);
    return strstr(strncat(text, " 512", 9), "51") == text + 4 && strrchr(text, '2') == text + 6 &&
           strspn(text, "av") == 2 && strcmp(strtok(text, " "), "avx") == 0 &&
           write(file, text, 2) == 2 && read(file, text, 2) == 2 && text[1] == 0 &&
           close(file) == 0;
}

static int (*resolve(void))(void) {
    char text[100];
    memset(text, 'a', sizeof text);
    memcpy(text + 90, "bc", sizeof "bc");
    memmove(text + 1, text, 93);
    bool is_right = strlen(text) == 93 && strnlen(text, 5) == 5 && strchr(text, 'c') == text + 92 &&
                    memchr(text, 'b', 91) == NULL && memcmp(text, text + 1, 91) < 0 &&
                    strcmp(text + 91, "bc") == 0 && strncmp(text, "ab", 2) < 0;
    return is_right && other_families_work() ? right : wrong;
}

static int resolved(void) __attribute__((ifunc("resolve")));

int resolver_got_right_answers(void) {
    return resolved();
}
