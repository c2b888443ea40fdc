#include "model.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

// Contents are checked at both ends, and at one byte in each stride between.
enum { END_BYTES = 80, STRIDE = 4093, HUGE_STRIDE = 1048573 };

static size_t below(struct model *model, size_t bound) {
    return next_random(&model->random) % bound;
}

static size_t next_offset(size_t offset, size_t size) {
    if (offset < END_BYTES || offset + END_BYTES >= size) {
        return offset + 1;
    }
    size_t stride = offset > MIB ? HUGE_STRIDE : STRIDE;
    return offset + stride + END_BYTES < size ? offset + stride : size - END_BYTES;
}

static unsigned char byte_at(struct reference row, size_t offset) {
    return (unsigned char)((row.stamp + offset) * 0x9E3779B97F4A7C15U >> 56);
}

static void fill(struct model *model, struct reference *row) {
    row->stamp = next_random(&model->random);
    if (model->takes_handles && row->stamp % 16 == 0) {
        row->handle = moat_handle_of(row->start);
        REQUIRE(row->handle.generation != 0 || model->memory_may_run_out);
    }
    for (size_t offset = 0; offset < row->size; offset = next_offset(offset, row->size)) {
        row->start[offset] = byte_at(*row, offset);
    }
}

static void check_contents(struct reference row, const unsigned char *start, size_t limit) {
    for (size_t offset = 0; offset < row.size && offset < limit;
         offset = next_offset(offset, row.size)) {
        REQUIRE(start[offset] == byte_at(row, offset));
    }
}

static void check(struct reference row) {
    size_t inside = row.stamp % (row.size + 1);
    REQUIRE(moat_freeable(row.start));
    REQUIRE(inside == 0 || !moat_freeable(row.start + inside));
    REQUIRE_EQUAL(malloc_usable_size(row.start), row.size);
    REQUIRE_EQUAL(moat_room(row.start + inside), row.size - inside);
    REQUIRE_EQUAL(moat_room(row.start + row.size), 0);
    REQUIRE(row.handle.generation == 0 || moat_handle_get(row.handle) == row.start);
    check_contents(row, row.start, SIZE_MAX);
}

static size_t random_size(struct model *model) {
    size_t most_bits = below(model, 4) != 0 ? 9 : 17;
    size_t bits = below(model, most_bits + 1);
    if (below(model, model->large_one_in) == 0) {
        bits = 17 + below(model, below(model, 8) != 0 ? 6 : 10);
    }
    size_t power = (size_t)1 << bits;
    // Edges between classes, pages and units are where mistakes live.
    return below(model, 3) == 0 && power > 20 ? power + 20 - below(model, 41) : below(model, power);
}

static bool was_refused(struct model *model, const void *result) {
    if (result == NULL) {
        REQUIRE(model->memory_may_run_out && errno == ENOMEM);
        model->refusals++;
    }
    return result == NULL;
}

static void create(struct model *model, struct reference *row) {
    size_t size = random_size(model);
    size_t choice = below(model, 8);
    size_t alignment = choice == 0 ? (size_t)16 << below(model, below(model, 16) ? 9 : 20) : 16;
    errno = 0;
    unsigned char *start = NULL;
    if (choice == 0) {
        start = memalign(alignment, size);
    } else if (choice == 1) {
        start = calloc(size, 1);
    } else {
        start = choice == 2 ? realloc(NULL, size) : malloc(size);
    }
    if (was_refused(model, start)) {
        return;
    }
    REQUIRE(is_aligned(start, alignment));
    for (size_t offset = 0; choice == 1 && offset < size; offset = next_offset(offset, size)) {
        REQUIRE(start[offset] == 0);
    }
    *row = (struct reference){.start = start, .size = size};
    fill(model, row);
}

static void resize(struct model *model, struct reference *row) {
    size_t nearby = row->size / 2 + below(model, row->size + 40);
    size_t size = 1 + (below(model, 3) != 0 && nearby < 80 * MIB ? nearby : random_size(model));
    errno = 0;
    unsigned char *start = realloc(row->start, size);
    if (!was_refused(model, start)) {
        REQUIRE(is_aligned(start, 16));
        check_contents(*row, start, size);
        REQUIRE(moat_handle_get(row->handle) == NULL);
        // Where memory is short, a block that should shrink may stay as it was.
        bool stayed =
            model->memory_may_run_out && size < row->size && moat_room(start) == row->size;
        *row = (struct reference){.start = start, .size = stayed ? row->size : size};
        fill(model, row);
    }
    check(*row);
}

static void destroy(struct reference *row) {
    errno = EDOM;
    free(row->start);
    REQUIRE(errno == EDOM && moat_handle_get(row->handle) == NULL);
    *row = (struct reference){0};
}

static void trade(struct model *model, struct reference *row) {
    struct reference *other = &model->exchange->rows[below(model, COUNT_OF(model->exchange->rows))];
    pthread_mutex_lock(&model->exchange->lock);
    struct reference taken = *other;
    *other = *row;
    *row = taken;
    pthread_mutex_unlock(&model->exchange->lock);
}

bool model_may_sweep(void) {
#ifdef __SANITIZE_THREAD__
    return false;
#else
    return strncmp(getenv("TEST_KERNEL") ?: "", "pages_", strlen("pages_")) != 0;
#endif
}

static void change_an_option(struct model *model) {
    static const char *const changes[] = {
        "preset=default",    "preset=fast",        "preset=strict",    "preset=debug",
        "canary=on",         "canary=off",         "poison=0",         "poison=100",
        "poison=256",        "poison=all",         "zero=off",         "zero=off",
        "zero=alloc",        "zero=free",          "zero=both",        "quarantine=off",
        "quarantine=short",  "random=off",         "random=start",     "random=order",
        "guard_pages=1",     "guard_pages=40",     "guard_pages=auto", "guard_pages=auto",
        "guard_pages=off",   "trim=auto",          "trim=eager",       "trim=off",
        "huge_pages=on",     "huge_pages=off",     "huge_pages=auto",  "prefault=on",
        "prefault=off",      "prefault=off",       "prefault=off",     "sample=off",
        "sample=off",        "sample=1",           "sample=20",        "sample=auto",
        "sample_edge=start", "sample_edge=either", "trace=on",         "trace=off",
        "trace=off",
        "quarantine=sweep", // must be the last
    };
    REQUIRE_EQUAL(
        moat_set(model->heap, changes[below(model, COUNT_OF(changes) - !model_may_sweep())]), 0);
}

static void step(struct model *model) {
    struct reference *row = &model->rows[below(model, model->row_count)];
    if (row->start == NULL) {
        create(model, row);
        return;
    }
    check(*row);
    size_t choice = below(model, 4);
    if (choice == 0) {
        resize(model, row);
    } else if (choice == 1 && model->exchange != NULL) {
        trade(model, row);
    } else {
        destroy(row);
    }
}

void model_run(struct model *model, size_t steps) {
    moat_heap *before = moat_heap_use(model->heap);
    for (size_t done = 0; done < steps; done++) {
        step(model);
        if (model->changes_options && below(model, 200) == 0) {
            change_an_option(model);
        }
        if (below(model, 5000) == 0) {
            malloc_trim(0);
        }
        if (below(model, 20000) == 0) {
            model_free_all(model->rows, model->row_count);
        }
    }
    moat_heap_use(before);
}

void model_free_all(struct reference *rows, size_t count) {
    for (struct reference *row = rows; row < rows + count; row++) {
        if (row->start != NULL) {
            check(*row);
            destroy(row);
        }
    }
}
