// The option `trimmer`: a thread that gives idle memory back, runs expiry, and watches for
// shortage.
#pragma once

#include "inspect/attendant.h"
#include "options/options.h"

struct cache;

// What a round needs from the layer above.
struct trimmer_hooks {
    struct cache *(*own_cache)(void);
    int (*trim)(size_t pad);
};

INTERNAL struct attendant trimmer_attendant;

// Notes what is wanted. One thread at a time.
void trimmer_configure(const struct options *options, const struct trimmer_hooks *given);
