#include "image.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// For a file, and for all of an image's frames as pixels.
enum { MOST_BYTES = 1 << 30 };

const struct format *const formats[FORMAT_COUNT] = {&jpeg_format, &png_format, &gif_format};

void *allocate(size_t count, size_t size) {
    void *block = calloc(count != 0 ? count : 1, size);
    if (block == NULL) {
        errx(EXIT_FAILURE, "out of memory");
    }
    return block;
}

void image_reject(const struct image *image, const char *reason) {
    if (image->format != NULL) {
        errx(EXIT_FAILURE, "%s: cannot show this %s: %s", image->name, image->format->name, reason);
    }
    errx(EXIT_FAILURE, "%s: %s", image->name, reason);
}

struct image image_read(const char *path) {
    struct image image = {.name = strdup(path)};
    int descriptor = open(path, O_RDONLY | O_NONBLOCK); // a pipe must not make this wait
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "rb") : NULL;
    struct stat status;
    if (image.name == NULL || file == NULL || fstat(descriptor, &status) != 0) {
        err(EXIT_FAILURE, "%s", path);
    }
    if (!S_ISREG(status.st_mode) || status.st_size > MOST_BYTES) {
        image_reject(&image, S_ISREG(status.st_mode) ? "larger than 1 GiB" : "not a regular file");
    }
    image.bytes = allocate(status.st_size, 1);
    image.size = fread(image.bytes, 1, status.st_size, file);
    if (ferror(file) || fclose(file) != 0) {
        err(EXIT_FAILURE, "%s", path);
    }
    return image;
}

void image_identify(struct image *image) {
    for (size_t index = 0; index < FORMAT_COUNT; index++) {
        size_t length = strlen(formats[index]->signature);
        if (image->size >= length && memcmp(image->bytes, formats[index]->signature, length) == 0) {
            image->format = formats[index];
            image->format->measure(image);
            return;
        }
    }
    image_reject(image, "not a JPEG, PNG or GIF file");
}

size_t image_frame_bytes(const struct image *image) {
    return image->width * image->height * sizeof(struct pixel);
}

void image_check_size(const struct image *image, size_t width, size_t height, size_t frame_count) {
    if (width == 0 || height == 0 || frame_count == 0) {
        image_reject(image, "it has no pixels");
    }
    if (width > MOST_BYTES / sizeof(struct pixel) / height / frame_count) {
        image_reject(image, "its pixels would take more than 1 GiB");
    }
}

void still_set_size(struct image *image, size_t width, size_t height) {
    image_check_size(image, width, height, 1);
    image->width = width;
    image->height = height;
    image->frame_count = 1;
    image->decoded_size = image_frame_bytes(image);
}

void still_play(const struct image *image, const void *decoded, frame_viewer *view, void *context) {
    view(image, decoded, context);
}
