// A C interface to a sandboxed libpng. Any threads may call it.
#ifndef CODECS_SAFE_PNG_H
#define CODECS_SAFE_PNG_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct safe_png {
    size_t width;
    size_t height;
    size_t channels;       // 3 for RGB, 4 for RGBA
    unsigned char *pixels; // the caller frees it
    char error[400];
};

// On failure, only `error` is set.
bool safe_png_decode(const char *file, size_t size, struct safe_png *result);

#ifdef __cplusplus
}
#endif

#endif
