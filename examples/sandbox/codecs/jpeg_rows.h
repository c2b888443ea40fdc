// This code is compiled inside the sandbox, beside libjpeg, which gives only a row or two for each
// call. Looping there saves a process sandbox a round trip for each.
#ifndef CODECS_JPEG_ROWS_H
#define CODECS_JPEG_ROWS_H

#include <stdio.h> // jpeglib.h needs it first

#include <jpeglib.h>

// The source must be one that never suspends, such as jpeg_mem_src.
static inline void jpeg_read_rows(j_decompress_ptr info, unsigned char *rows, size_t count) {
    const size_t row_bytes = (size_t)info->output_width * info->output_components;
    for (size_t done = 0; done < count;) {
        JSAMPROW next[] = {rows + done * row_bytes, rows + (done + 1) * row_bytes};
        done += jpeg_read_scanlines(info, next, count - done == 1 ? 1 : 2);
    }
}

#endif
