// Reads GIF files with giflib, into the frames of animation.h.
#include "animation.h"

#include <gif_lib.h>
#include <stdbool.h>
#include <string.h>

struct reader {
    const struct image *image;
    size_t position;
    GifFileType *gif;
    GraphicsControlBlock control; // for the next frame
};

static const GraphicsControlBlock NO_CONTROL = {.TransparentColor = NO_TRANSPARENT_COLOR};

static int supply(GifFileType *gif, GifByteType *bytes, int wanted) {
    struct reader *reader = gif->UserData;
    if ((size_t)wanted > reader->image->size - reader->position) {
        image_reject(reader->image, "the file ends too soon");
    }
    memcpy(bytes, reader->image->bytes + reader->position, wanted);
    reader->position += wanted;
    return wanted;
}

static _Noreturn void reject(const struct reader *reader, int error) {
    const char *reason = GifErrorString(error);
    image_reject(reader->image, reason != NULL ? reason : "it is damaged");
}

static void check(const struct reader *reader, int result) {
    if (result == GIF_ERROR) {
        reject(reader, reader->gif->Error);
    }
}

static void begin(struct reader *reader, const struct image *image) {
    *reader = (struct reader){.image = image, .control = NO_CONTROL};
    int error = 0;
    reader->gif = DGifOpen(reader, supply, &error);
    if (reader->gif == NULL) {
        reject(reader, error);
    }
}

static void read_extension(struct reader *reader) {
    int code = 0;
    GifByteType *part = NULL;
    check(reader, DGifGetExtension(reader->gif, &code, &part));
    if (code == GRAPHICS_EXT_FUNC_CODE && part != NULL) {
        check(reader, DGifExtensionToGCB(part[0], part + 1, &reader->control));
    }
    while (part != NULL) {
        check(reader, DGifGetExtensionNext(reader->gif, &part));
    }
}

static void read_palette(const struct reader *reader, struct frame *frame) {
    const GifFileType *gif = reader->gif;
    const ColorMapObject *map = gif->Image.ColorMap != NULL ? gif->Image.ColorMap : gif->SColorMap;
    if (map == NULL) {
        image_reject(reader->image, "a frame has no palette");
    }
    for (int index = 0; index < map->ColorCount; index++) {
        GifColorType colour = map->Colors[index];
        if (index != reader->control.TransparentColor) {
            frame->palette[index] = (struct pixel){colour.Red, colour.Green, colour.Blue, 255};
        }
    }
}

// Reads all of the next frame but its indices. False, with `frame` untouched, at the end.
static bool read_frame_header(struct reader *reader, struct frame *frame) {
    GifRecordType type = UNDEFINED_RECORD_TYPE;
    while (type != IMAGE_DESC_RECORD_TYPE) {
        check(reader, DGifGetRecordType(reader->gif, &type));
        if (type == TERMINATE_RECORD_TYPE) {
            return false;
        }
        if (type == EXTENSION_RECORD_TYPE) {
            read_extension(reader);
        }
    }
    check(reader, DGifGetImageDesc(reader->gif));
    const GifImageDesc *place = &reader->gif->Image;
    *frame = (struct frame){
        .left = place->Left, .top = place->Top, .width = place->Width, .height = place->Height};
    if (reader->control.DisposalMode == DISPOSE_BACKGROUND) {
        frame->aftermath = CLEARED;
    } else if (reader->control.DisposalMode == DISPOSE_PREVIOUS) {
        frame->aftermath = RESTORED;
    }
    read_palette(reader, frame);
    reader->control = NO_CONTROL;
    return true;
}

static void skip_indices(const struct reader *reader) {
    int code_size = 0;
    GifByteType *part = NULL;
    check(reader, DGifGetCode(reader->gif, &code_size, &part));
    while (part != NULL) {
        check(reader, DGifGetCodeNext(reader->gif, &part));
    }
}

static void read_rows(const struct reader *reader, struct frame *frame, size_t first, size_t step) {
    for (size_t y = first; y < frame->height; y += step) {
        check(reader, DGifGetLine(reader->gif, frame->indices + y * frame->width, frame->width));
    }
}

static void read_indices(const struct reader *reader, struct frame *frame) {
    if (!reader->gif->Image.Interlace) {
        read_rows(reader, frame, 0, 1);
        return;
    }
    read_rows(reader, frame, 0, 8);
    read_rows(reader, frame, 4, 8);
    read_rows(reader, frame, 2, 4);
    read_rows(reader, frame, 1, 2);
}

static void measure(struct image *image) {
    struct reader reader;
    begin(&reader, image);
    image->width = reader.gif->SWidth;
    image->height = reader.gif->SHeight;
    for (struct frame frame; read_frame_header(&reader, &frame); skip_indices(&reader)) {
        image->frame_count++;
        image->decoded_size += frame_size(&frame);
        image_check_size(image, frame.width, frame.height, 1);
        image_check_size(image, image->decoded_size, 1, 1);
    }
    image_check_size(image, image->width, image->height, image->frame_count);
    DGifCloseFile(reader.gif, NULL);
}

static void decode(const struct image *image, void *decoded) {
    struct reader reader;
    begin(&reader, image);
    for (struct frame *frame = decoded; read_frame_header(&reader, frame);
         frame = (struct frame *)((char *)frame + frame_size(frame))) {
        read_indices(&reader, frame);
    }
    DGifCloseFile(reader.gif, NULL);
}

const struct format gif_format = {"GIF", "GIF8", measure, decode, animation_play};
