// The part that uses Moat: a gallery that keeps decoded images only near its view.
#pragma once

#include "image.h"

#include <stdbool.h>

// How long an image stays decoded once it is out of view, in case the user scrolls back.
enum { GALLERY_IDLE_MS = 50 };

struct gallery;

// The images must outlive it. None is in view yet.
struct gallery *gallery_open(const struct image *images, size_t count);
void gallery_close(struct gallery *gallery);

// Puts the images from `first` to before `end` in view. Returns how many had to be decoded.
size_t gallery_set_view(struct gallery *gallery, size_t first, size_t end);

// Shows each frame of an image that is in view.
void gallery_play(const struct gallery *gallery, size_t index, frame_viewer *view, void *context);
