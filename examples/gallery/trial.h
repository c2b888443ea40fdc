// Shows the same images in two ways, each in a process of its own, and measures them.
#pragma once

#include "image.h"

// A checksum is the CRC-32 of all of an image's frames, as rows of red, green, blue and alpha.
struct showing {
    uint32_t checksum;
    uint32_t checksum_again; // after it was dropped
    double seconds_again;    // until its first frame was ready then
};

// Memory is the resident bytes of the whole process.
struct trial {
    size_t peak_memory;
    size_t resting_memory;
    struct showing showings[];
};

// Decodes every frame to pixels, and keeps only those.
const struct trial *try_keeping_all(struct image *images, size_t count);

// Scrolls a gallery from end to end, and rests. Then lets all be dropped, and shows each again.
const struct trial *try_gallery(struct image *images, size_t count, size_t in_view);
