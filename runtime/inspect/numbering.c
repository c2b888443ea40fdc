#include "inspect/numbering.h"

#include "os/hash.h"
#include "os/pages.h"

struct numbered {
    uintptr_t key;
    size_t number;
};

// The key's entry, or the empty one where it belongs.
static struct numbered *entry_for(const struct numbering *numbering, uintptr_t key) {
    for (size_t index = hash_add(0, key);; index++) {
        struct numbered *entry = &numbering->entries[index & (numbering->capacity - 1)];
        if (entry->key == key || entry->key == 0) {
            return entry;
        }
    }
}

size_t numbering_find(const struct numbering *numbering, uintptr_t key) {
    return numbering->capacity != 0 ? entry_for(numbering, key)->number : 0;
}

static bool grow(struct numbering *numbering) {
    size_t capacity = max_size(2 * numbering->capacity, page_size / sizeof(struct numbered));
    struct numbering grown = {pages_map_hidden(capacity * sizeof(struct numbered)), capacity,
                              numbering->count};
    if (grown.entries == NULL) {
        return false;
    }
    for (size_t index = 0; index < numbering->capacity; index++) {
        struct numbered entry = numbering->entries[index];
        if (entry.key != 0) {
            *entry_for(&grown, entry.key) = entry;
        }
    }
    numbering_release(numbering);
    *numbering = grown;
    return true;
}

size_t numbering_add(struct numbering *numbering, uintptr_t key) {
    if (2 * numbering->count >= numbering->capacity && !grow(numbering)) {
        return 0;
    }
    *entry_for(numbering, key) = (struct numbered){key, ++numbering->count};
    return numbering->count;
}

void numbering_release(struct numbering *numbering) {
    if (numbering->entries != NULL) {
        pages_unmap_hidden(numbering->entries, numbering->capacity * sizeof(struct numbered));
    }
    *numbering = (struct numbering){0};
}
