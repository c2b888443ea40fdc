// A heap's options in the form that its code reads them, and its keys.
//
// Any thread may read an option while another changes it, so each is read with PEEK, once for each
// decision. None says how an existing block is laid out: a block's own marks do that.
#pragma once

#include "heap/state.h"
#include "options/options.h"

enum { POISON_BYTE = 0xE5, STANDARD_POISON = 256 };

enum free_style {
    FREE_STANDARD, // with a canary, the standard poison and the quarantine
    FREE_BARE,     // with none of the three
    FREE_CUSTOM,
    FREE_IN_FULL, // leaves the block waiting, or has a shadow to keep
    FREE_CAREFUL, // claims each block atomically, and checks its size, family and poison
};

struct settings {
    // The fast paths read only this cache line, unless the style is FREE_CUSTOM.
    // Smaller requests may take the fast path, with and without a canary. At least one is 0.
    size_t canary_size_limit;
    size_t bare_size_limit;
    uint64_t canary_key[2];
    uint64_t canary_set_bits; // constants, but quicker to use from here than from the code
    uint64_t canary_kept_bits;
    unsigned canary_mark; // MARK_CANARY or 0
    enum free_style free_style;
    size_t wipe_bytes; // how much of a slot free fills
    uint8_t wipe_byte; // and with what
    bool quarantine;
    bool sweeps;
    bool is_opted_out;
    bool has_detour; // realloc must see to a recording, tags or an opt-out

    size_t strict_size_limit;   // for strict.h; 0 unless the options are all that it assumes
    size_t traced_size_limit;   // the same for traced.h
    size_t shadowed_size_limit; // and for shadowed.h
    uint64_t layout_key;        // decides where guards go; fixed with random=off
    struct options options;
} __attribute__((aligned(CACHE_LINE)));

// The default heap's. Its keys serve every heap.
INTERNAL struct settings settings;

// Once, before any other thread exists.
void settings_start(const struct options *options);
// One thread at a time.
void settings_apply(struct settings *own, const struct options *options);

FAST_PATH size_t option_of(const struct settings *own, enum option option) {
    return PEEK(own->options.value[option]);
}

// Of the default heap, or of the process.
FAST_PATH size_t setting(enum option option) {
    return option_of(&settings, option);
}

FAST_PATH bool is_careful(const struct settings *own) {
    return PEEK(own->free_style) == FREE_CAREFUL;
}

FAST_PATH bool traces_all(size_t trace) {
    return trace == TRACE_ON || trace == TRACE_ALLOC;
}

// The page count that guard_pages was given, or 0 if it is auto or off.
static inline size_t guard_spacing(const struct settings *own) {
    size_t pages = option_of(own, OPTION_GUARD_PAGES);
    return pages == GUARD_PAGES_AUTO ? 0 : pages;
}

// A number below `bound` for placing something: from the stream in `*state`, or 0 with random=off.
size_t random_place(const struct settings *own, uint64_t *state, size_t bound);
