#include "summary.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static double mebibytes(size_t bytes) {
    return (double)bytes / (1 << 20);
}

static void print_memory(const char *when, size_t keeping_all, size_t gallery) {
    printf("  %-16s %8.1f MiB %8.1f MiB %6.0f%%\n", when, mebibytes(keeping_all),
           mebibytes(gallery), 100 - 100 * (double)gallery / (double)keeping_all);
}

static int compare_times(const void *first, const void *second) {
    double difference = *(const double *)first - *(const double *)second;
    return (difference > 0) - (difference < 0);
}

static void print_times(const struct findings *findings, const struct format *format) {
    double *times = allocate(findings->count, sizeof *times);
    size_t count = 0;
    for (size_t index = 0; index < findings->count; index++) {
        if (findings->images[index].format == format) {
            times[count++] = findings->gallery->showings[index].seconds_again * 1e3;
        }
    }
    if (count != 0) {
        qsort(times, count, sizeof *times, compare_times);
        printf("  %-4s %5zu       %9.1f ms %9.1f ms\n", format->name, count, times[count / 2],
               times[count - 1]);
    }
    free(times);
}

static bool compare_pixels(const struct findings *findings) {
    size_t frames = 0;
    bool are_same = true;
    for (size_t index = 0; index < findings->count; index++) {
        uint32_t wanted = findings->keeping_all->showings[index].checksum;
        const struct showing *shown = &findings->gallery->showings[index];
        if (shown->checksum != wanted || shown->checksum_again != wanted) {
            warnx("%s: the pixels differ", findings->images[index].name);
            are_same = false;
        }
        frames += findings->images[index].frame_count;
    }
    if (are_same) {
        printf("Pixels: identical in all frames (%zu), also after being dropped\n", frames);
    }
    return are_same;
}

bool print_summary(const struct findings *findings) {
    size_t compressed = 0;
    for (size_t index = 0; index < findings->count; index++) {
        compressed += findings->images[index].size;
    }
    printf("Images: %zu, with %zu in view; %.1f MiB compressed\n", findings->count,
           findings->in_view, mebibytes(compressed));
    printf("%-18s %12s %12s %7s\n", "Resident memory", "all decoded", "gallery", "saved");
    print_memory("at the peak", findings->keeping_all->peak_memory, findings->gallery->peak_memory);
    print_memory("at rest", findings->keeping_all->resting_memory,
                 findings->gallery->resting_memory);
    printf("%-24s %6s %12s\n", "Showing a dropped image", "median", "slowest");
    for (size_t index = 0; index < FORMAT_COUNT; index++) {
        print_times(findings, formats[index]);
    }
    return compare_pixels(findings);
}

void print_checksums(const struct findings *findings) {
    for (size_t index = 0; index < findings->count; index++) {
        const struct image *image = &findings->images[index];
        printf("%08" PRIx32 " %zux%zux%zu %zu %s\n", findings->gallery->showings[index].checksum,
               image->width, image->height, image->frame_count, image->decoded_size, image->name);
    }
}
