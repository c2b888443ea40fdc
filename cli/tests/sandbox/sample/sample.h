// A library with one of each thing that the bindings must cope with. Like jpeglib.h, it does not
// include what declares FILE and size_t.
#ifndef SAMPLE_H
#define SAMPLE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

enum colour { RED, GREEN };

typedef struct {
    long x;
    double y;
} point;

typedef struct hidden *handle;

typedef struct {
    int secret;
} *unnamed_handle;

struct everything {
    char letter;
    size_t size;
    int64_t wide;
    enum colour colour;
    const volatile int fixed;
    char *restrict text;
    const char *const *words;
    short grid[2][3];
    point corner;
    struct {
        void *first;
        long second;
    } pairs[2];
    struct inner {
        long depth;
    } inner;
    union {
        float real;
        struct {
            char low;
            char high;
        };
    };
    unsigned bits : 3;
    long double precise;
    jmp_buf escape;
    int (*print)(const char *, ...);
    long (*transform)(point *, float);
    int class;
    int shadowed;
    FILE *file;
    char rest[];
};

long negate(long value);
double sum(signed char tiny, unsigned short small, int64_t wide, float real, bool flag);
size_t count(const char *const words[], size_t most);
point mirror(point from);
void fill(struct everything *all);
int everything(handle opaque, unnamed_handle unnamed);
long apply(long (*transform)(point *, float), point *at);
int delete(int this);
int start_(int level, const char *version, size_t size, int *out);
int peek(const int *at);
int without_prototype();
int renamed(void);
int renamed_v2(void);
int labelled(void) __asm__("other_label");

int variadic(const char *format, ...);
int with_list(va_list arguments);
long double with_long_double(void);
int with_int128(__int128 value);
int never_defined(void);
int only_native(void);
int with_opaque(struct hidden value);
#define SAMPLE_TEN int, int, int, int, int, int, int, int, int, int
int too_many(SAMPLE_TEN, SAMPLE_TEN, SAMPLE_TEN, int);

#define start(out, level) start_((level), "1.0", sizeof(long), (out))
#define start_default(out) (start(out, 6))
#define needs_local(out) start_(level_of_the_caller, "1.0", 0, out)
#define peek(at) (*(at))
#define renamed renamed_v2
#define shadowed inner.depth

static inline int add_two(int first, int second) {
    return variadic("", first, second);
}

#ifdef MOAT_GUEST
struct guest_only {
    void *unused;
    int value;
};

static inline int guest_value(const struct guest_only *from) {
    return from->value;
}
#endif

#endif
