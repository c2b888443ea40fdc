// A library that stands between Moat and glibc, as fakeroot does, and is relocated before Moat.
#include <stdbool.h>
#include <string.h>

int strverscmp(const char *one, const char *other) {
    return one[0] + other[0];
}

static int right(void) {
    return 1;
}

static int wrong(void) {
    return 0;
}

static int (*resolve(void))(void) {
    char text[100];
    memset(text, 'a', sizeof text);
    memcpy(text + 90, "bc", sizeof "bc");
    memmove(text + 1, text, 93);
    bool is_right = strlen(text) == 93 && strnlen(text, 5) == 5 && strchr(text, 'c') == text + 92 &&
                    memchr(text, 'b', 91) == NULL && memcmp(text, text + 1, 91) < 0 &&
                    strcmp(text + 91, "bc") == 0 && strncmp(text, "ab", 2) < 0;
    return is_right ? right : wrong;
}

static int resolved(void) __attribute__((ifunc("resolve")));

int resolver_got_right_answers(void) {
    return resolved();
}
