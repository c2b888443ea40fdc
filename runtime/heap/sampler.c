#include "heap/sampler.h"

#include "heap/reserve.h"
#include "heap/size_class.h"
#include "os/clock.h"
#include "os/random.h"

enum {
    LONGEST_COUNTDOWN = 4096,   // so that every thread soon sees a change of the options
    CONTROLLED_COUNTDOWN = 128, // an operator may want stacks from a program that is nearly idle
    // A guarded block takes about 20 microseconds, which is 0.2% of this.
    AUTO_NANOSECONDS = 10000000,
    SHORTEST_AUTO_GAP = 16,
    FIRST_AUTO_GAP = 1024,
    LARGEST_AUTO_SIZE = 32 * 1024, // each page of a guarded block costs a fault
    REPEATABLE_AUTO_RATE = 100000, // with random=off, the clock must not decide on addresses

    // The bytes between traced blocks grow with the heap and with all that has been allocated, so
    // that a short run has thousands of samples and a long one pays little.
    SHORTEST_INTERVAL = 2 * SMALLEST_SEEN_SIZE,
    LONGEST_INTERVAL = 512 * 1024,
    SAMPLES_IN_THE_HEAP = 1024,
    SAMPLES_IN_THE_TOTAL = 2048,
    // A block counts as this much larger. Otherwise the few samples of tiny blocks would stand for
    // most calls, and make their number a poor guess. At the longest interval, samples are many.
    EARLY_PADDING = 128,
    LATE_PADDING = MIN_ALIGNMENT,
    // One small call is seen for each of these in the interval. A look costs several fast calls.
    BYTES_FOR_A_CALL = SMALLEST_SEEN_SIZE / 2,
};

static uint64_t next_auto_time; // for the whole process
static size_t estimated_total;  // bytes allocated under trace=sampled

static size_t random_up_to(size_t bound) {
    return 1 + random_secret() % bound;
}

// Sets the distance to the next guarded block, at random about `mean`.
static void draw(struct sampler *sampler, const struct settings *own, size_t mean) {
    bool exact = mean == 1 || option_of(own, OPTION_RANDOM) == RANDOM_OFF;
    POKE(sampler->to_guarded, exact ? mean : random_up_to(2 * mean - 1));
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

static bool is_guarded(struct sampler *sampler, const struct settings *own, size_t size,
                       size_t calls) {
    size_t rate = option_of(own, OPTION_SAMPLE);
    bool timed = rate == SAMPLE_AUTO && option_of(own, OPTION_RANDOM) != RANDOM_OFF;
    size_t mean = rate != SAMPLE_AUTO ? rate : timed ? FIRST_AUTO_GAP : REPEATABLE_AUTO_RATE;
    bool changed = rate != PEEK(sampler->rate);
    POKE(sampler->rate, rate);
    if (rate == 0) {
        POKE(sampler->to_guarded, LONGEST_COUNTDOWN);
        return false;
    }
    if (changed) {
        POKE(sampler->auto_gap, FIRST_AUTO_GAP);
        draw(sampler, own, mean);
        return rate == 1;
    }
    size_t left = excess_over(PEEK(sampler->to_guarded), calls);
    POKE(sampler->to_guarded, left);
    if (left != 0 || (rate == SAMPLE_AUTO && size > LARGEST_AUTO_SIZE)) {
        return false; // if it is too large, the next block takes its turn
    }
    if (timed) {
        return is_time(sampler, own);
    }
    draw(sampler, own, mean);
    return true;
}

// Moves on by `length`, and returns the summed windows of the teeth that this passes.
static size_t comb_advance(struct comb *comb, size_t length, size_t window, uint64_t *stream) {
    struct comb now = {PEEK(comb->to_tooth), PEEK(comb->after_tooth), PEEK(comb->window)};
    size_t passed = 0;
    while (length >= now.to_tooth) {
        length -= now.to_tooth;
        passed += now.window;
        size_t place = 1 + random_below(stream, window);
        now = (struct comb){(uint32_t)(now.after_tooth + place), (uint32_t)(window - place),
                            (uint32_t)window};
    }
    POKE(comb->to_tooth, (uint32_t)(now.to_tooth - length));
    POKE(comb->after_tooth, now.after_tooth);
    POKE(comb->window, now.window);
    return passed;
}

// With random=off, the same blocks are chosen in every run, so that they have the same addresses.
static uint64_t stream_of(const struct sampler *sampler, const struct settings *own) {
    uint64_t stream = PEEK(sampler->stream);
    return stream != 0 || option_of(own, OPTION_RANDOM) == RANDOM_OFF ? stream : random_secret();
}

static uint32_t weigh(struct sampler *sampler, const struct settings *own, size_t size,
                      size_t calls) {
    uint64_t stream = stream_of(sampler, own);
    size_t interval = clamp_size(max_size(reserve_units_in_use() * UNIT / SAMPLES_IN_THE_HEAP,
                                          PEEK(estimated_total) / SAMPLES_IN_THE_TOTAL),
                                 SHORTEST_INTERVAL, LONGEST_INTERVAL);
    size_t small_calls = comb_advance(&sampler->calls, calls, interval / BYTES_FOR_A_CALL, &stream);
    size_t measure = size + (interval < LONGEST_INTERVAL ? EARLY_PADDING : LATE_PADDING);
    size_t bytes = measure;
    if (size < interval) {
        size_t seen = size < SMALLEST_SEEN_SIZE ? small_calls * measure : measure;
        bytes = comb_advance(&sampler->bytes, seen, interval, &stream);
    }
    POKE(sampler->stream, stream);
    if (bytes == 0) {
        return 0;
    }
    __atomic_add_fetch(&estimated_total, min_size(bytes, LONGEST_INTERVAL), __ATOMIC_RELAXED);
    return size < interval ? (uint32_t)((bytes * FULL_WEIGHT + measure / 2) / measure)
                           : FULL_WEIGHT;
}

struct choice sampler_look(struct sampler *sampler, const struct settings *own, size_t size) {
    long left = PEEK(sampler->countdown);
    size_t calls = 1 + excess_over((size_t)PEEK(sampler->stretch), left > 0 ? (size_t)left : 0);
    size_t trace = option_of(own, OPTION_TRACE);
    struct choice choice = {is_guarded(sampler, own, size, calls),
                            traces_all(trace) ? FULL_WEIGHT : 0};
    size_t distance = min_size(PEEK(sampler->to_guarded),
                               setting(OPTION_CONTROL) ? CONTROLLED_COUNTDOWN : LONGEST_COUNTDOWN);
    if (trace == TRACE_SAMPLED) {
        // A look that was set for other options must not make up for the calls before it.
        choice.weight =
            weigh(sampler, own, size, min_size(calls, max_size(PEEK(sampler->calls.to_tooth), 1)));
        distance = min_size(distance, PEEK(sampler->calls.to_tooth));
    }
    POKE(sampler->stretch, (long)excess_over(distance, 1));
    POKE(sampler->countdown, (long)excess_over(distance, 1));
    return choice;
}
