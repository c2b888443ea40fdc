// This runs inside the sandbox. libvorbisfile reads 2 KiB at a time and gives one packet's samples
// a call, which would be a round trip every few microseconds. These do many such steps in one.
#ifndef MOAT_EXAMPLES_VORBIS_STEPS_H
#define MOAT_EXAMPLES_VORBIS_STEPS_H

#define OV_EXCLUDE_STATIC_CALLBACKS
#include <vorbis/vorbisfile.h>

#include <stdint.h>
#include <string.h>

enum clip_state { CLIP_GOES_ON, CLIP_ENDED, CLIP_CUT_SHORT, CLIP_DAMAGED, CLIP_CHAINED };

struct clip {
    const char *unread;
    size_t unread_bytes;
    enum clip_state state;
    OggVorbis_File file;
};

static inline size_t clip_supply(void *to, size_t size, size_t count, void *source) {
    struct clip *clip = (struct clip *)source;
    const size_t given = count < clip->unread_bytes / size ? count : clip->unread_bytes / size;
    memcpy(to, clip->unread, given * size);
    clip->unread += given * size;
    clip->unread_bytes -= given * size;
    return given;
}

// Gives NULL unless the file is Vorbis.
static inline const vorbis_info *clip_open(struct clip *clip) {
    const ov_callbacks callbacks = {clip_supply, NULL, NULL, NULL};
    const int status = ov_open_callbacks(clip, &clip->file, NULL, 0, callbacks);
    return status == 0 ? ov_info(&clip->file, -1) : NULL;
}

// Gives the number of samples. It is less than `room` only if the state has changed.
static inline int clip_decode(struct clip *clip, int16_t *samples, int room) {
    const int width = sizeof *samples;
    int count = 0;
    while (count < room && clip->state == CLIP_GOES_ON) {
        int link = 0;
        const long bytes = ov_read(&clip->file, (char *)(samples + count), (room - count) * width,
                                   /*bigendianp=*/0, width, /*sgned=*/1, &link);
        if (bytes < 0) {
            clip->state = CLIP_DAMAGED;
        } else if (link != 0) {
            clip->state = CLIP_CHAINED;
        } else if (bytes == 0) {
            clip->state = ogg_stream_eos(&clip->file.os) ? CLIP_ENDED : CLIP_CUT_SHORT;
        } else {
            count += (int)bytes / width;
        }
    }
    return count;
}

#endif
