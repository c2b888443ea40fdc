// Images, compressed and decoded. Any function here that meets a bad image ends the program with a
// message that names it.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct pixel {
    uint8_t red, green, blue, alpha;
};

struct image {
    char *name;
    uint8_t *bytes; // as in the file
    size_t size;

    // Set by image_identify.
    const struct format *format;
    size_t width;
    size_t height;
    size_t frame_count;
    size_t decoded_size;
};

// Sees one whole frame, of the image's width and height.
typedef void frame_viewer(const struct image *image, const struct pixel *pixels, void *context);

struct format {
    const char *name;
    const char *signature;
    // Finds the dimensions, the frame count and the decoded size.
    void (*measure)(struct image *image);
    void (*decode)(const struct image *image, void *decoded);
    void (*play)(const struct image *image, const void *decoded, frame_viewer *view, void *context);
};

enum { FORMAT_COUNT = 3 };
extern const struct format jpeg_format, png_format, gif_format;
extern const struct format *const formats[FORMAT_COUNT];

struct image image_read(const char *path);
void image_identify(struct image *image);
size_t image_frame_bytes(const struct image *image);

// For the formats.

_Noreturn void image_reject(const struct image *image, const char *reason);
void image_check_size(const struct image *image, size_t width, size_t height, size_t frame_count);
// A still image is decoded to its pixels.
void still_set_size(struct image *image, size_t width, size_t height);
void still_play(const struct image *image, const void *decoded, frame_viewer *view, void *context);

// calloc that ends the program if it fails.
void *allocate(size_t count, size_t size);
