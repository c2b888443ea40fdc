// Chooses the blocks that are put between guards (`sample`), and those that stand for others in a
// profile (`trace=sampled`). malloc's fast path serves both with one countdown.
#pragma once

#include "heap/settings.h"

enum {
    FULL_WEIGHT = 256, // of a block that stands for itself alone
    // With trace=sampled, only smaller blocks take the fast path, so that each larger one is seen.
    SMALLEST_SEEN_SIZE = 2048,
};

// A line cut into windows, with one tooth at a random place in each. So every stretch has its fair
// chance of a tooth, and the count of teeth varies far less than if each were drawn by itself.
struct comb {
    uint32_t to_tooth;
    uint32_t after_tooth;
    uint32_t window;
};

// Part of a cache. Threads that share one may lose an update, which only moves the next sample.
struct sampler {
    long countdown;    // allocations before the next look
    long stretch;      // what it started from
    size_t to_guarded; // allocations from the last look to the next guarded block
    size_t rate;       // the option that this was drawn for
    size_t auto_gap;   // the mean distance between looks at the clock
    struct comb calls; // picks the small allocations that are seen
    struct comb bytes; // picks among the bytes of those that are seen
    uint64_t stream;   // places their teeth; 0 until the first
};

struct choice {
    bool is_guarded;
    uint32_t weight; // for its note; 0 if trace gives it none
};

struct choice sampler_look(struct sampler *sampler, const struct settings *own, size_t size);

// Counts one allocation.
FAST_PATH struct choice sampler_choose(struct sampler *sampler, const struct settings *own,
                                       size_t size) {
    long left = PEEK(sampler->countdown) - 1;
    size_t trace = option_of(own, OPTION_TRACE);
    if (LIKELY(left >= 0 && option_of(own, OPTION_SAMPLE) == PEEK(sampler->rate)) &&
        LIKELY(trace != TRACE_SAMPLED || size < SMALLEST_SEEN_SIZE)) {
        POKE(sampler->countdown, left);
        return (struct choice){false, traces_all(trace) ? FULL_WEIGHT : 0};
    }
    return sampler_look(sampler, own, size);
}
