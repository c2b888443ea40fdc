// A library that stands between Moat and glibc, as fakeroot does.
#include <string.h>

int strverscmp(const char *one, const char *other) {
    return one[0] + other[0];
}
