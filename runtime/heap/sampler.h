// Chooses the blocks that are sampled.
#pragma once

#include "heap/settings.h"

// Part of a cache. Threads that share one may lose an update, which only moves the next sample.
struct sampler {
    long countdown;  // allocations before the next look; malloc's fast path counts it down too
    size_t beyond;   // and after that, until the next sample
    size_t rate;     // the option that these were drawn for
    size_t auto_gap; // the mean distance between looks at the clock
};

bool sampler_look(struct sampler *sampler, const struct settings *own, size_t size);

// Counts one allocation, and returns whether to sample it.
FAST_PATH bool sampler_is_due(struct sampler *sampler, const struct settings *own, size_t size) {
    long left = PEEK(sampler->countdown) - 1;
    if (LIKELY(left >= 0 && option_of(own, OPTION_SAMPLE) == PEEK(sampler->rate))) {
        POKE(sampler->countdown, left);
        return false;
    }
    return sampler_look(sampler, own, size);
}
