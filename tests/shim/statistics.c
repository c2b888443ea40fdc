// The statistics, tuning and trim calls do real work.
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/support.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" // mallinfo

struct mallinfo __libc_mallinfo(void);
int __libc_mallopt(int parameter, int value);

enum { TEXT_SIZE = 64 * 1024 };
static const size_t BATCH_SIZE = 32 * MIB;

static void require_follows_live_bytes(size_t (*bytes_in_use)(void)) {
    const size_t sizes[] = {200, 5000, 300 * KIB, BATCH_SIZE};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        size_t before = bytes_in_use();
        struct batch batch = allocate_batch(BATCH_SIZE, sizes[index]);
        size_t live = batch.count * sizes[index];
        REQUIRE_BETWEEN(bytes_in_use(), live, before + live + live / 3);
        free_batch(batch);
        REQUIRE_AT_MOST(bytes_in_use(), before + MIB);
    }
}

static size_t in_use_by_mallinfo2(void) {
    struct mallinfo2 figures = mallinfo2();
    REQUIRE_AT_LEAST(figures.arena, figures.uordblks);
    return figures.uordblks + figures.hblkhd;
}

static size_t in_use_by_mallinfo(void) {
    struct mallinfo figures = mallinfo();
    REQUIRE(__libc_mallinfo().uordblks == figures.uordblks);
    return (size_t)figures.uordblks + (size_t)figures.hblkhd;
}

SCENARIO(mallinfo2_follows_the_live_bytes) {
    require_follows_live_bytes(in_use_by_mallinfo2);
}

SCENARIO(mallinfo_follows_the_live_bytes) {
    require_follows_live_bytes(in_use_by_mallinfo);
}

static bool names_a_number_between(const char *text, size_t low, size_t high) {
    while ((text = strpbrk(text, "0123456789")) != NULL) {
        char *end;
        size_t number = strtoul(text, &end, 10);
        if (number >= low && number <= high) {
            return true;
        }
        text = end;
    }
    return false;
}

// The wording is free, but the text must come to name the bytes that were allocated.
static void require_text_follows_live_bytes(void (*describe)(char *text)) {
    static char text[TEXT_SIZE];
    describe(text);
    REQUIRE(!names_a_number_between(text, BATCH_SIZE, 2 * BATCH_SIZE));
    struct batch batch = allocate_batch(BATCH_SIZE, KIB);
    describe(text);
    REQUIRE(names_a_number_between(text, BATCH_SIZE, 2 * BATCH_SIZE));
    free_batch(batch);
}

static void describe_by_malloc_stats(char *text) {
    int real_stderr = dup(STDERR_FILENO);
    int capture = memfd_create("stderr", 0);
    REQUIRE(real_stderr >= 0 && capture >= 0);
    REQUIRE(dup2(capture, STDERR_FILENO) == STDERR_FILENO);
    malloc_stats();
    REQUIRE(dup2(real_stderr, STDERR_FILENO) == STDERR_FILENO);
    ssize_t length = pread(capture, text, TEXT_SIZE - 1, 0);
    REQUIRE(length > 0);
    text[length] = '\0';
    close(capture);
    close(real_stderr);
}

SCENARIO(malloc_stats_prints_the_live_bytes_to_stderr) {
    require_text_follows_live_bytes(describe_by_malloc_stats);
}

static void require_balanced_tags(const char *xml) {
    size_t depth = 0;
    for (const char *tag = strchr(xml, '<'); tag != NULL; tag = strchr(tag + 1, '<')) {
        const char *end = strchr(tag, '>');
        REQUIRE(end != NULL);
        if (tag[1] == '/') {
            REQUIRE(depth-- > 0);
        } else if (end[-1] != '/') {
            depth++;
        }
    }
    REQUIRE_EQUAL(depth, 0);
}

// The stream allocates as it grows, so this also shows that no lock is held while printing.
static void describe_by_malloc_info(char *text) {
    char *xml;
    size_t length;
    FILE *stream = open_memstream(&xml, &length);
    REQUIRE(stream != NULL && malloc_info(0, stream) == 0 && fclose(stream) == 0);
    REQUIRE(strstr(xml, "<malloc version=") == xml && strstr(xml, "</malloc>") != NULL);
    require_balanced_tags(xml);
    snprintf(text, TEXT_SIZE, "%s", xml);
    free(xml);
}

SCENARIO(malloc_info_writes_the_heap_size_as_xml) {
    require_text_follows_live_bytes(describe_by_malloc_info);
}

SCENARIO(malloc_info_refuses_unknown_options) {
    REQUIRE(malloc_info(1, stdout) != 0);
}

SCENARIO(mallopt_accepts_the_known_parameters) {
    const int settings[][2] = {
        {M_MXFAST, 64},       {M_TRIM_THRESHOLD, 1 << 20},
        {M_TOP_PAD, 1 << 16}, {M_MMAP_THRESHOLD, 1 << 20},
        {M_MMAP_MAX, 1000},   {M_CHECK_ACTION, 3},
        {M_PERTURB, 0},       {M_ARENA_TEST, 4},
        {M_ARENA_MAX, 2},
    };
    for (size_t index = 0; index < COUNT_OF(settings); index++) {
        REQUIRE(mallopt(settings[index][0], settings[index][1]) == 1);
        REQUIRE(__libc_mallopt(settings[index][0], settings[index][1]) == 1);
        churn(index, 200);
    }
}

SCENARIO(malloc_trim_gives_free_memory_back) {
    if (on_moat()) {
        REQUIRE(moat_set(NULL, "trim=off") == 0); // or free would leave it nothing to do
    }
    size_t before = resident_bytes();
    struct batch batch = allocate_batch(2 * BATCH_SIZE, KIB);
    thin_out_batch(batch, 8192);
    REQUIRE_AT_LEAST(resident_bytes(), before + BATCH_SIZE);
    REQUIRE(malloc_trim(0) == 1);
    REQUIRE_AT_MOST(resident_bytes(), before + BATCH_SIZE / 4);
    REQUIRE(holds_only(batch.blocks[batch.count - 1], KIB, 1));
    free_batch(batch);
}

SCENARIO(statistics_and_trimming_are_safe_while_threads_allocate) {
    void *kept = patterned_block(MIB);
    start_busy_threads();
    for (size_t round = 0; round < 25; round++) {
        malloc_trim(0);
        REQUIRE_AT_LEAST(in_use_by_mallinfo2(), MIB);
        churn(round, 50);
    }
    stop_busy_threads();
    REQUIRE(holds_pattern(kept, MIB));
}
