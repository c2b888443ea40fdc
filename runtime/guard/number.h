// How far a number parser reads. Only the number is looked at, so a loop over one long string stays
// linear. One that comes near the end of its room is parsed from a copy that has a terminator.
#pragma once

#include "guard/extent.h"

enum {
    FLOATING = -1,     // in place of a base
    SHORT_NUMBER = 32, // with its terminator, it is copied to the stack
};

struct number {
    const void *text;
    size_t room;
    enum width width;
    size_t start; // after the blanks and the sign
    void *copy;
    size_t mapped; // bytes, if the copy has a mapping
    wchar_t short_copy[SHORT_NUMBER];
};

// Whether the parser may be given the text itself. If not, it gets `number->copy`.
bool number_fits(struct number *number, const void *text, int base, enum width width);

// After a copy was parsed up to `stop`, which is NULL if the base was refused. Sets `*end`.
void number_finish(const struct number *number, const void *stop, void **end, struct call call);
