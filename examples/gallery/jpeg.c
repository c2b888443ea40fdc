// Reads JPEG files with libjpeg.
#include "image.h"

#include <stdio.h> // jpeglib.h needs it

#include <jerror.h>
#include <jpeglib.h>

// Each scan of a progressive file goes over the whole image, yet may take only a few bytes.
enum { MOST_SCANS = 100 };

struct reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
};

static void reject(j_common_ptr jpeg) {
    char reason[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, reason);
    image_reject(jpeg->client_data, reason);
}

// libjpeg only warns of pixels that are missing, and makes them grey.
static void judge_message(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_ADOBE_XFORM) {
        reject(jpeg);
    }
}

static void limit_scans(j_common_ptr jpeg) {
    if (((j_decompress_ptr)jpeg)->input_scan_number > MOST_SCANS) {
        image_reject(jpeg->client_data, "it has more than 100 scans");
    }
}

static void begin(struct reader *reader, const struct image *image) {
    reader->jpeg.err = jpeg_std_error(&reader->errors);
    reader->jpeg.client_data = (void *)image;
    reader->errors.error_exit = reject;
    reader->errors.emit_message = judge_message;
    jpeg_create_decompress(&reader->jpeg);
    jpeg_mem_src(&reader->jpeg, image->bytes, image->size);
    jpeg_read_header(&reader->jpeg, TRUE);
}

static void measure(struct image *image) {
    struct reader reader;
    begin(&reader, image);
    still_set_size(image, reader.jpeg.image_width, reader.jpeg.image_height);
    jpeg_destroy_decompress(&reader.jpeg);
}

static void decode(const struct image *image, void *decoded) {
    struct reader reader;
    begin(&reader, image);
    reader.progress = (struct jpeg_progress_mgr){.progress_monitor = limit_scans};
    reader.jpeg.progress = &reader.progress;
    reader.jpeg.out_color_space = JCS_EXT_RGBA;
    jpeg_start_decompress(&reader.jpeg);
    while (reader.jpeg.output_scanline < image->height) {
        JSAMPROW row =
            (JSAMPROW)((struct pixel *)decoded + reader.jpeg.output_scanline * image->width);
        jpeg_read_scanlines(&reader.jpeg, &row, 1);
    }
    jpeg_finish_decompress(&reader.jpeg);
    jpeg_destroy_decompress(&reader.jpeg);
}

const struct format jpeg_format = {"JPEG", "\xFF\xD8\xFF", measure, decode, still_play};
