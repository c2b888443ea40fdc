#include "samples.h"

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <gif_lib.h>
#include <jpeglib.h>
#include <png.h>

enum {
    STILL_WIDTH = 640,
    STILL_HEIGHT = 480,
    JPEG_QUALITY = 85,
    ANIMATION_WIDTH = 320,
    ANIMATION_HEIGHT = 240,
    ANIMATION_FRAMES = 8,
    FRAME_CENTISECONDS = 10,
};

static void check(bool is_done) {
    if (!is_done) {
        errx(EXIT_FAILURE, "cannot make a sample image");
    }
}

// Rises from 0 to 255 and falls again.
static unsigned wave(size_t phase) {
    return phase % 512 < 256 ? phase % 256 : 255 - phase % 256;
}

static unsigned rings(size_t number, size_t x, size_t y) {
    size_t across = x - number * 37 % STILL_WIDTH;
    size_t down = y - number * 91 % STILL_HEIGHT;
    return wave((across * across + down * down) / 128 + number * 11);
}

static struct pixel scenery(size_t number, size_t x, size_t y) {
    return (struct pixel){rings(number, x, y), wave(x + y / 2 + number * 29),
                          wave(2 * y + wave(x) + number * 53), 255};
}

// With grain, so that it compresses no better than a real one.
static void write_photograph(FILE *file, size_t number) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, file);
    jpeg.image_width = STILL_WIDTH;
    jpeg.image_height = STILL_HEIGHT;
    jpeg.input_components = sizeof(struct pixel);
    jpeg.in_color_space = JCS_EXT_RGBA;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, JPEG_QUALITY, TRUE);
    jpeg_start_compress(&jpeg, TRUE);
    uint32_t random = number;
    for (size_t y = 0; y < STILL_HEIGHT; y++) {
        struct pixel row[STILL_WIDTH];
        for (size_t x = 0; x < STILL_WIDTH; x++) {
            random = random * 1664525 + 1013904223;
            unsigned grain = random >> 27;
            struct pixel pure = scenery(number, x, y);
            row[x] = (struct pixel){pure.red * 7 / 8 + grain, pure.green * 7 / 8 + grain,
                                    pure.blue * 7 / 8 + grain, 255};
        }
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){(JSAMPROW)row}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
}

static void write_drawing(FILE *file, size_t number) {
    enum { FLAT = 0xE0 }; // keeps eight shades
    struct pixel *pixels = allocate(STILL_WIDTH * STILL_HEIGHT, sizeof *pixels);
    for (size_t y = 0; y < STILL_HEIGHT; y++) {
        for (size_t x = 0; x < STILL_WIDTH; x++) {
            struct pixel pure = scenery(number, x, y);
            pixels[y * STILL_WIDTH + x] = (struct pixel){
                pure.red & FLAT, pure.green & FLAT, pure.blue & FLAT, pure.red < 32 ? 128 : 255};
        }
    }
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = STILL_WIDTH,
                     .height = STILL_HEIGHT,
                     .format = PNG_FORMAT_RGBA,
                     .flags = PNG_IMAGE_FLAG_FAST};
    check(png_image_write_to_stdio(&png, file, false, pixels, 0, NULL));
    free(pixels);
}

static int write_gif_bytes(GifFileType *gif, const GifByteType *bytes, int count) {
    return (int)fwrite(bytes, 1, count, gif->UserData);
}

static void write_frame(GifFileType *gif, size_t number, size_t frame) {
    GraphicsControlBlock control = {DISPOSE_DO_NOT, false, FRAME_CENTISECONDS,
                                    NO_TRANSPARENT_COLOR};
    GifByteType extension[4];
    int length = (int)EGifGCBToExtension(&control, extension);
    check(EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, length, extension));
    check(EGifPutImageDesc(gif, 0, 0, ANIMATION_WIDTH, ANIMATION_HEIGHT, false, NULL));
    for (size_t y = 0; y < ANIMATION_HEIGHT; y++) {
        GifPixelType row[ANIMATION_WIDTH];
        for (size_t x = 0; x < ANIMATION_WIDTH; x++) {
            row[x] = rings(number, x + 8 * frame, y) / 16 * 16 + wave(x + y + 16 * frame) / 16;
        }
        check(EGifPutLine(gif, row, ANIMATION_WIDTH));
    }
}

static void write_animation(FILE *file, size_t number) {
    GifColorType colours[256];
    for (size_t index = 0; index < 256; index++) {
        colours[index] = (GifColorType){index / 16 * 17, index % 16 * 17, wave(index + number)};
    }
    int error = 0;
    GifFileType *gif = EGifOpen(file, write_gif_bytes, &error);
    check(gif != NULL);
    EGifSetGifVersion(gif, true);
    ColorMapObject map = {.ColorCount = 256, .BitsPerPixel = 8, .Colors = colours};
    check(EGifPutScreenDesc(gif, ANIMATION_WIDTH, ANIMATION_HEIGHT, 8, 0, &map));
    for (size_t frame = 0; frame < ANIMATION_FRAMES; frame++) {
        write_frame(gif, number, frame);
    }
    check(EGifCloseFile(gif, &error));
}

struct image sample_image(size_t number) {
    struct image image = {0};
    char *bytes = NULL;
    FILE *file = open_memstream(&bytes, &image.size);
    check(file != NULL);
    const char *ending = "jpg";
    if (number % 10 == 9) {
        ending = "gif";
        write_animation(file, number);
    } else if (number % 5 == 2) {
        ending = "png";
        write_drawing(file, number);
    } else {
        write_photograph(file, number);
    }
    check(fclose(file) == 0 && asprintf(&image.name, "sample-%03zu.%s", number, ending) > 0);
    image.bytes = (uint8_t *)bytes;
    return image;
}
