// Times every malloc and free of a server's thread, which replaces random blocks in a steady heap
// and now and then builds a batch and frees it. Every figure includes the cost of reading the
// timer, which is the same on all allocators, and is given as timer_ns.
#define _GNU_SOURCE
#include "figures.h"
#include "stress.h"

#if defined(__x86_64__)
#include <x86intrin.h>
#endif

enum { LIVE_BLOCKS = 20000, PHASES = 20, REPLACEMENTS = 40000, BATCH_BLOCKS = 10000 };
enum { LONGEST_TICKS = 1 << 20, TIMER_TRIALS = 100000 };

// A call that takes LONGEST_TICKS or more is counted in the last place.
typedef struct {
    uint32_t counts[LONGEST_TICKS];
    uint64_t total;
    uint64_t longest;
} Histogram;

static Histogram calls;
static Histogram empty_timings;
static Block *live[LIVE_BLOCKS];
static Block *batch[BATCH_BLOCKS];
static uint64_t checksum;

static inline uint64_t ticks(void) {
#if defined(__x86_64__)
    _mm_lfence();
    uint64_t now = __rdtsc();
    _mm_lfence();
    return now;
#else
    return now_nanoseconds();
#endif
}

static inline void record(Histogram *histogram, uint64_t start) {
    uint64_t elapsed = ticks() - start;
    histogram->counts[elapsed < LONGEST_TICKS ? elapsed : LONGEST_TICKS - 1]++;
    histogram->total++;
    histogram->longest = elapsed > histogram->longest ? elapsed : histogram->longest;
}

static double percentile(const Histogram *histogram, double percent) {
    uint64_t seen = 0;
    size_t elapsed = 0;
    for (; elapsed < LONGEST_TICKS - 1; elapsed++) {
        seen += histogram->counts[elapsed];
        if ((double)seen * 100 >= (double)histogram->total * percent) {
            break;
        }
    }
    return (double)elapsed;
}

static Block *timed_create(Random *random) {
    size_t size = random_small_size(random);
    uint64_t start = ticks();
    void *memory = malloc(size);
    record(&calls, start);
    return block_fill(memory, size, random);
}

static void timed_consume(Block *block) {
    checksum += (uint64_t)block->size * block->payload[0];
    uint64_t start = ticks();
    free(block);
    record(&calls, start);
}

static void *serve(void *unused) {
    Random random = {1};
    for (int index = 0; index < LIVE_BLOCKS; index++) {
        live[index] = timed_create(&random);
    }
    for (int phase = 0; phase < PHASES; phase++) {
        for (int step = 0; step < REPLACEMENTS; step++) {
            Block **place = &live[random_below(&random, LIVE_BLOCKS)];
            timed_consume(*place);
            *place = timed_create(&random);
        }
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of blocks at random places
        for (int index = 0; index < BATCH_BLOCKS; index++) {
            batch[index] = timed_create(&random);
        }
        for (int index = 0; index < BATCH_BLOCKS; index++) {
            timed_consume(batch[index]);
        }
    }
    return unused;
}

int main(void) {
    for (int trial = 0; trial < TIMER_TRIALS; trial++) {
        record(&empty_timings, ticks());
    }
    uint64_t start_nanoseconds = now_nanoseconds();
    uint64_t start_ticks = ticks();
    pthread_join(thread_start(serve, NULL), NULL);
    double tick = (double)(now_nanoseconds() - start_nanoseconds) / (double)(ticks() - start_ticks);

    write_figure("timer_ns", percentile(&empty_timings, 50) * tick);
    write_figure("p50_ns", percentile(&calls, 50) * tick);
    write_figure("p99_ns", percentile(&calls, 99) * tick);
    write_figure("p99.9_ns", percentile(&calls, 99.9) * tick);
    write_figure("max_ns", (double)calls.longest * tick);
    print_checksum(checksum + consume_all(live, LIVE_BLOCKS));
    return 0;
}
