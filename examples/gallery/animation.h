// A decoded animation is a row of frames, each a byte for each pixel and a palette. They become
// colours only while they are shown, one at a time.
#pragma once

#include "image.h"

enum { PALETTE_SIZE = 256 };

// What becomes of a frame's rectangle before the next is drawn.
enum aftermath { LEFT_IN_PLACE, CLEARED, RESTORED };

struct frame {
    // It may reach beyond the image.
    uint16_t left, top, width, height;
    uint8_t aftermath;
    struct pixel palette[PALETTE_SIZE]; // a colour with no alpha lets the frames before show
    uint8_t indices[];
};

// From its start to the next frame's.
size_t frame_size(const struct frame *frame);

void animation_play(const struct image *image, const void *decoded, frame_viewer *view,
                    void *context);
