#include "animation.h"

#include <stdlib.h>
#include <string.h>

size_t frame_size(const struct frame *frame) {
    size_t size = sizeof *frame + (size_t)frame->width * frame->height;
    return (size + _Alignof(struct frame) - 1) / _Alignof(struct frame) * _Alignof(struct frame);
}

static size_t visible_length(size_t start, size_t length, size_t limit) {
    if (start >= limit) {
        return 0;
    }
    return length < limit - start ? length : limit - start;
}

enum stroke { DRAW, ERASE };

static void apply(enum stroke stroke, const struct frame *frame, const struct image *image,
                  struct pixel *canvas) {
    size_t width = visible_length(frame->left, frame->width, image->width);
    size_t height = visible_length(frame->top, frame->height, image->height);
    for (size_t y = 0; y < height; y++) {
        size_t row = (frame->top + y) * image->width + frame->left;
        for (size_t x = 0; x < width; x++) {
            struct pixel colour = frame->palette[frame->indices[y * frame->width + x]];
            if (stroke == ERASE) {
                canvas[row + x] = (struct pixel){0};
            } else if (colour.alpha != 0) {
                canvas[row + x] = colour;
            }
        }
    }
}

void animation_play(const struct image *image, const void *decoded, frame_viewer *view,
                    void *context) {
    size_t bytes = image_frame_bytes(image);
    struct pixel *canvas = allocate(bytes, 1);
    const char *next = decoded;
    for (size_t index = 0; index < image->frame_count; index++) {
        const struct frame *frame = (const struct frame *)next;
        next += frame_size(frame);
        struct pixel *before =
            frame->aftermath == RESTORED ? memcpy(allocate(bytes, 1), canvas, bytes) : NULL;
        apply(DRAW, frame, image, canvas);
        view(image, canvas, context);
        if (before != NULL) {
            free(canvas);
            canvas = before;
        } else if (frame->aftermath == CLEARED) {
            apply(ERASE, frame, image, canvas);
        }
    }
    free(canvas);
}
