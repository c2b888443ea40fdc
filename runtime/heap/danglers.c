#include "heap/danglers.h"

#include "heap/metadata.h"
#include "os/bytes.h"

static struct dangler *table;
static size_t table_count;

void danglers_replace(const struct dangler *danglers, size_t count) {
    if (table == NULL && count != 0) {
        table = metadata_map(MOST_DANGLERS * sizeof *table);
    }
    if (table != NULL) {
        bytes_copy(table, danglers, count * sizeof *table);
        POKE(table_count, count);
    }
}

const struct dangler *dangler_of(const void *address) {
    for (const struct dangler *next = table; next != table + table_count; next++) {
        if ((uintptr_t)address - next->target < next->target_end - next->target) {
            return next;
        }
    }
    return NULL;
}

bool danglers_exist(void) {
    return PEEK(table_count) != 0;
}
