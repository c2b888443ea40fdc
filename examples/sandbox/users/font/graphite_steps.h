// This runs inside the sandbox. Graphite has a function for each property of each glyph, which
// would be thousands of round trips for a line. Here a line takes one.
#ifndef MOAT_EXAMPLES_GRAPHITE_STEPS_H
#define MOAT_EXAMPLES_GRAPHITE_STEPS_H

#include <graphite2/Segment.h>

#include <stdint.h>

struct font_bytes {
    const uint8_t *start;
    size_t size;
};

struct placed_glyph {
    uint16_t id;
    uint32_t cluster;
    float x;
    float y;
};

enum { LINE_NOT_UTF8 = -1, LINE_NOT_SHAPED = -2 };

static inline uint32_t font_number(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

// A sandbox has no files, so Graphite gets each table from the TrueType directory in memory.
static inline const void *font_table(const void *handle, unsigned tag, size_t *length) {
    enum { HEADER_BYTES = 12, ENTRY_BYTES = 16 };
    const struct font_bytes *font = (const struct font_bytes *)handle;
    const size_t count = font->size < HEADER_BYTES ? 0 : font_number(font->start + 4) >> 16;
    for (size_t index = 0; index < count; index++) {
        const size_t entry = HEADER_BYTES + index * ENTRY_BYTES;
        if (entry + ENTRY_BYTES <= font->size && font_number(font->start + entry) == tag) {
            const size_t offset = font_number(font->start + entry + 8);
            *length = font_number(font->start + entry + 12);
            return offset + *length <= font->size ? font->start + offset : NULL;
        }
    }
    return NULL;
}

static inline gr_face *open_face(const struct font_bytes *font) {
    const gr_face_ops operations = {sizeof operations, font_table, NULL};
    return gr_make_face_with_ops(font, &operations, gr_face_preloadAll);
}

// Gives the number of glyphs, or LINE_NOT_UTF8 or LINE_NOT_SHAPED.
static inline int shape_line(const gr_face *face, const gr_font *font, const char *line,
                             size_t bytes, struct placed_glyph *glyphs, int room) {
    const void *error = NULL;
    const size_t characters = gr_count_unicode_characters(gr_utf8, line, line + bytes, &error);
    if (error != NULL) {
        return LINE_NOT_UTF8;
    }
    gr_segment *segment = gr_make_seg(font, face, 0, NULL, gr_utf8, line, characters, 0);
    if (segment == NULL) {
        return LINE_NOT_SHAPED;
    }
    int count = 0;
    const gr_slot *slot = gr_seg_first_slot(segment);
    for (; slot != NULL && count < room; slot = gr_slot_next_in_segment(slot)) {
        struct placed_glyph *glyph = &glyphs[count++];
        glyph->id = gr_slot_gid(slot);
        glyph->cluster = gr_cinfo_base(gr_seg_cinfo(segment, gr_slot_original(slot)));
        glyph->x = gr_slot_origin_X(slot);
        glyph->y = gr_slot_origin_Y(slot);
    }
    gr_seg_destroy(segment);
    return slot == NULL ? count : LINE_NOT_SHAPED;
}

#endif
