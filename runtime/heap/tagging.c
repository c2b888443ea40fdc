#include "heap/tagging.h"

#include "heap/misuse.h"
#include "heap/private.h"

static bool can_have_tag(struct block block) {
    return block.state != NULL && entry_owner(block.entry) < FIRST_PRIVATE;
}

// The start of the usable slot `steps` away in the same slab, or NULL.
static const char *neighbour(struct block block, ptrdiff_t steps) {
    const struct slab *slab = entry_slab(block.entry);
    size_t index = (size_t)(block.state - slab->states + steps);
    return index - slab->lowest < slab->count ? slab->start + index * block.capacity : NULL;
}

void *tagging_give(void *start) {
    struct block block = block_at(start);
    if (!can_have_tag(block)) {
        return start;
    }
    unsigned excluded = 0;
    for (ptrdiff_t steps = -1; steps <= 1; steps += 2) {
        const char *other = neighbour(block, steps);
        excluded |= other != NULL ? 1U << tag_of(tags_load(other)) : 0;
    }
    tags_store(tags_choose(start, excluded), block.capacity);
    return tags_load(start); // memory that was mapped before tags were on keeps none
}

void *tagging_pointer_to(const void *address) {
    return tags_are_on() && can_have_tag(block_at(address)) ? tags_load(address)
                                                            : untagged(address);
}

bool tagging_take(const void *pointer, struct call call) {
    void *start = untagged(pointer);
    struct block block = block_at(start);
    if (!is_start_of_live(block, start)) {
        return true; // the heap says what is wrong
    }
    if (tagging_pointer_to(start) != pointer) {
        report_block(FREED_TWICE, block, call);
        return false;
    }
    if (start != pointer) {
        tags_store(start, block.capacity);
    }
    return true;
}

void tagging_give_back(void *pointer) {
    struct block block = block_at(pointer);
    if (tag_of(pointer) != 0 && is_start_of_live(block, pointer)) {
        tags_store(pointer, block.capacity);
    }
}

const char *tagging_find_owner(const void *pointer) {
    struct block block = block_at(untagged(pointer));
    for (ptrdiff_t steps = -1; can_have_tag(block) && steps <= 1; steps += 2) {
        const char *other = neighbour(block, steps);
        if (other != NULL && block_at(other).status == BLOCK_LIVE &&
            tag_of(tags_load(other)) == tag_of(pointer)) {
            return other;
        }
    }
    return NULL;
}
