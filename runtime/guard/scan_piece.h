// Has glibc scan a piece of a format, and keeps the place in the source between pieces.
#pragma once

#include "guard/scan.h"

// What a piece may add to the text that it takes from the format: "%*", a width, "l" and "%n".
enum { PIECE_EXTRA_CHARACTERS = 32 };

struct pieces {
    const struct scanning *scanning;
    void *text;      // the piece that is being put together
    size_t length;   // of that
    size_t consumed; // characters of the source
};

enum piece_result { PIECE_MATCHED, PIECE_MISMATCHED, PIECE_INPUT_ENDED };

// Adds the format from `start` up to `end`.
void piece_add_format(struct pieces *pieces, size_t start, size_t end);
void piece_add(struct pieces *pieces, const char *ascii);
// Adds nothing for UNLIMITED.
void piece_add_width(struct pieces *pieces, size_t limit);

// Scans the piece, and starts a new one. It takes `target` if `assigns`, and no other argument.
enum piece_result piece_scan(struct pieces *pieces, bool assigns, void *target);

// Whether the source goes on with anything but white space.
bool word_goes_on(const struct pieces *pieces);
