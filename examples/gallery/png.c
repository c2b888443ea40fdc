// Reads PNG files with libpng.
#include "image.h"

#include <png.h>

static void begin(png_image *png, const struct image *image) {
    *png = (png_image){.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_memory(png, image->bytes, image->size)) {
        image_reject(image, png->message);
    }
}

static void measure(struct image *image) {
    png_image png;
    begin(&png, image);
    still_set_size(image, png.width, png.height);
    png_image_free(&png);
}

static void decode(const struct image *image, void *decoded) {
    png_image png;
    begin(&png, image);
    png.format = PNG_FORMAT_RGBA;
    png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB; // as viewers take a file that does not say
    if (!png_image_finish_read(&png, NULL, decoded, 0, NULL)) {
        image_reject(image, png.message);
    }
}

const struct format png_format = {"PNG", "\x89PNG", measure, decode, still_play};
