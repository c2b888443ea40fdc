// Random calls, each checked against a reference: a table of what every live block must hold.
#pragma once

#include <moat.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MODEL_BLOCKS = 4096 };

struct reference {
    unsigned char *start; // NULL for an empty row
    size_t size;
    moat_handle handle; // all zeros unless one was taken
    uint64_t stamp;     // decides the contents
};

// Where threads leave blocks for each other.
struct exchange {
    pthread_mutex_t lock;
    struct reference rows[256];
};

struct model {
    uint64_t random;
    size_t row_count;    // in use, at most MODEL_BLOCKS
    size_t large_one_in; // how rare blocks above the slab sizes are
    moat_heap *heap;
    bool takes_handles;
    bool changes_options;    // calls moat_set now and then
    bool memory_may_run_out; // NULL with ENOMEM is a right answer
    struct exchange *exchange;
    size_t refusals;
    struct reference rows[MODEL_BLOCKS];
};

void model_run(struct model *model, size_t steps);

// Checks and frees the blocks in these rows.
void model_free_all(struct reference *rows, size_t count);

// ThreadSanitizer cannot follow a scan, and a scan cannot be deceived about the size of a page.
bool model_may_sweep(void);
