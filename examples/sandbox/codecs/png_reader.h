// This code is compiled inside the sandbox, beside libpng. So it can use setjmp as libpng's manual
// does, and feed the library without a callback to the host. The host trusts none of it.
#ifndef CODECS_PNG_READER_H
#define CODECS_PNG_READER_H

#include <png.h>
#include <stdbool.h>
#include <string.h>

struct png_reader {
    png_structp png;
    png_infop info;
    const unsigned char *input;
    size_t input_left;
    unsigned width;
    unsigned height;
    unsigned channels;
    int passes;
    char message[256]; // why a function returned false
};

static inline void png_reader_keep_message(struct png_reader *reader, const char *message) {
    strncpy(reader->message, message, sizeof reader->message - 1);
}

static inline void png_reader_on_error(png_structp png, const char *message) {
    png_reader_keep_message((struct png_reader *)png_get_error_ptr(png), message);
    png_longjmp(png, 1);
}

// libpng only warns of what does not affect the pixels.
static inline void png_reader_on_warning(png_structp png, const char *message) {
    (void)png;
    (void)message;
}

static inline void png_reader_on_input(png_structp png, unsigned char *to, size_t bytes) {
    struct png_reader *reader = (struct png_reader *)png_get_io_ptr(png);
    if (bytes > reader->input_left) {
        png_error(png, "the data ends too early");
    }
    memcpy(to, reader->input, bytes);
    reader->input += bytes;
    reader->input_left -= bytes;
}

// Reads the header, and asks for RGB or RGBA of 8 bits.
static inline bool png_reader_start(struct png_reader *reader) {
    reader->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reader, png_reader_on_error,
                                         png_reader_on_warning);
    reader->info = png_create_info_struct(reader->png);
    if (reader->info == NULL) {
        png_reader_keep_message(reader, "libpng cannot start");
        return false;
    }
    if (setjmp(png_jmpbuf(reader->png)) != 0) {
        return false;
    }
    png_set_read_fn(reader->png, reader, png_reader_on_input);
    png_read_info(reader->png, reader->info);
    png_set_expand(reader->png);
    png_set_scale_16(reader->png);
    png_set_gray_to_rgb(reader->png);
    reader->passes = png_set_interlace_handling(reader->png);
    png_read_update_info(reader->png, reader->info);
    reader->width = png_get_image_width(reader->png, reader->info);
    reader->height = png_get_image_height(reader->png, reader->info);
    reader->channels = png_get_channels(reader->png, reader->info);
    return true;
}

// An image of several passes must be read all at once.
static inline bool png_reader_read(struct png_reader *reader, unsigned char *rows, size_t count) {
    if (setjmp(png_jmpbuf(reader->png)) != 0) {
        return false;
    }
    for (int pass = 0; pass < reader->passes; pass++) {
        for (size_t row = 0; row < count; row++) {
            png_read_row(reader->png, rows + row * reader->width * reader->channels, NULL);
        }
    }
    return true;
}

static inline bool png_reader_finish(struct png_reader *reader) {
    if (setjmp(png_jmpbuf(reader->png)) != 0) {
        return false;
    }
    png_read_end(reader->png, NULL);
    return true;
}

static inline void png_reader_destroy(struct png_reader *reader) {
    png_destroy_read_struct(&reader->png, &reader->info, NULL);
}

#endif
