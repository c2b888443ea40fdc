#include "heap/sampler.h"

#include "os/clock.h"
#include "os/random.h"

enum {
    LONGEST_COUNTDOWN = 4096, // so that every thread soon sees a change of the option
    // A sample takes about 20 microseconds, which is 0.2% of this.
    AUTO_NANOSECONDS = 10000000,
    SHORTEST_AUTO_GAP = 16,
    FIRST_AUTO_GAP = 1024,
    LARGEST_AUTO_SIZE = 32 * 1024, // each page of a sampled block costs a fault
    REPEATABLE_AUTO_RATE = 100000, // with random=off, the clock must not decide on addresses
};

static uint64_t next_auto_time; // for the whole process

// Sets the distance to the next sample, at random about `mean`.
static void draw(struct sampler *sampler, const struct settings *own, size_t mean) {
    bool exact = mean == 1 || option_of(own, OPTION_RANDOM) == RANDOM_OFF;
    size_t distance = exact ? mean : 1 + random_secret() % (2 * mean - 1);
    POKE(sampler->countdown, (long)min_size(distance, LONGEST_COUNTDOWN) - 1);
    POKE(sampler->beyond, excess_over(distance, LONGEST_COUNTDOWN));
}

// Looks less often while the time has not come, and more often once it has.
static bool is_time(struct sampler *sampler, const struct settings *own) {
    uint64_t now = clock_nanoseconds();
    bool due = now >= PEEK(next_auto_time);
    if (due) {
        POKE(next_auto_time, now + AUTO_NANOSECONDS);
    }
    size_t gap = PEEK(sampler->auto_gap);
    gap = clamp_size(due ? gap / 2 : gap * 2, SHORTEST_AUTO_GAP, LONGEST_COUNTDOWN / 2);
    POKE(sampler->auto_gap, gap);
    draw(sampler, own, gap);
    return due;
}

bool sampler_look(struct sampler *sampler, const struct settings *own, size_t size) {
    size_t rate = option_of(own, OPTION_SAMPLE);
    bool timed = rate == SAMPLE_AUTO && option_of(own, OPTION_RANDOM) != RANDOM_OFF;
    size_t mean = rate != SAMPLE_AUTO ? rate : timed ? FIRST_AUTO_GAP : REPEATABLE_AUTO_RATE;
    bool changed = rate != PEEK(sampler->rate);
    POKE(sampler->rate, rate);
    if (rate == 0) {
        POKE(sampler->countdown, LONGEST_COUNTDOWN);
        return false;
    }
    if (changed) {
        POKE(sampler->auto_gap, FIRST_AUTO_GAP);
        draw(sampler, own, mean);
        return rate == 1;
    }
    size_t beyond = PEEK(sampler->beyond);
    if (beyond != 0) {
        POKE(sampler->countdown, (long)min_size(beyond, LONGEST_COUNTDOWN) - 1);
        POKE(sampler->beyond, excess_over(beyond, LONGEST_COUNTDOWN));
        return false;
    }
    if (rate == SAMPLE_AUTO && size > LARGEST_AUTO_SIZE) {
        return false; // the next block takes its turn
    }
    if (timed) {
        return is_time(sampler, own);
    }
    draw(sampler, own, mean);
    return true;
}
