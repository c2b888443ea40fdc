#include "gallery.h"

#include <err.h>
#include <moat/cache.h>
#include <stdlib.h>

struct tile {
    const struct image *image;
    moat_discardable *block;
    const void *decoded; // while it is in view, and so pinned
    size_t decodings;
};

struct gallery {
    size_t count;
    struct tile tiles[];
};

struct gallery *gallery_open(const struct image *images, size_t count) {
    struct gallery *gallery = allocate(1, sizeof *gallery + count * sizeof(struct tile));
    gallery->count = count;
    for (size_t index = 0; index < count; index++) {
        struct tile *tile = &gallery->tiles[index];
        tile->image = &images[index];
        tile->block = moat_discardable_create(tile->image->decoded_size, GALLERY_IDLE_MS);
        if (tile->block == NULL) {
            err(EXIT_FAILURE, "%s", tile->image->name);
        }
    }
    return gallery;
}

void gallery_close(struct gallery *gallery) {
    gallery_set_view(gallery, 0, 0);
    for (size_t index = 0; index < gallery->count; index++) {
        moat_discardable_destroy(gallery->tiles[index].block);
    }
    free(gallery);
}

static int decode(void *contents, size_t size, void *context) {
    (void)size;
    struct tile *tile = context;
    tile->image->format->decode(tile->image, contents);
    tile->decodings++;
    return 0;
}

// Returns whether it had to be decoded.
static bool bring_into_view(struct tile *tile) {
    size_t before = tile->decodings;
    tile->decoded = moat_discardable_pin(tile->block, decode, tile);
    if (tile->decoded == NULL) {
        err(EXIT_FAILURE, "%s", tile->image->name);
    }
    return tile->decodings != before;
}

size_t gallery_set_view(struct gallery *gallery, size_t first, size_t end) {
    size_t decoded = 0;
    for (size_t index = 0; index < gallery->count; index++) {
        struct tile *tile = &gallery->tiles[index];
        bool is_in_view = first <= index && index < end;
        if (is_in_view && tile->decoded == NULL) {
            decoded += bring_into_view(tile);
        } else if (!is_in_view && tile->decoded != NULL) {
            tile->decoded = NULL;
            moat_discardable_unpin(tile->block);
        }
    }
    return decoded;
}

void gallery_play(const struct gallery *gallery, size_t index, frame_viewer *view, void *context) {
    const struct tile *tile = &gallery->tiles[index];
    tile->image->format->play(tile->image, tile->decoded, view, context);
}
