#include "stack/store.h"

#include "stack/walk.h"

// The rest is kept for sites and images, so that a full store still lets a stack be captured.
#define STORE_LIMIT (RECORD_MEMORY - 32 * MIB)

struct stored {
    struct record record;
    uint32_t depth;
    record_id sites[];
};

static struct table stacks;

FAST_PATH bool is_same_stack(const void *record, const void *key) {
    const struct stored *stored = record;
    const struct trail *trail = key;
    if (stored->depth != trail->depth) {
        return false;
    }
    size_t same = 0;
    while (same < trail->depth && stored->sites[same] == trail->sites[same]) {
        same++;
    }
    return same == trail->depth;
}

SLOW_PATH static stack_id store(const struct trail *trail, uint64_t hash) {
    stack_id id =
        record_create(sizeof(struct stored) + trail->depth * sizeof(record_id), STORE_LIMIT);
    if (id == 0) {
        return 0;
    }
    struct stored *stored = record_at(id);
    for (; stored->depth < trail->depth; stored->depth++) {
        stored->sites[stored->depth] = trail->sites[stored->depth];
    }
    return table_intern(&stacks, hash, is_same_stack, trail, id);
}

stack_id stack_record(const void *return_address) {
    struct trail trail;
    walk_from_call(&trail, return_address);
    uint64_t hash = 0;
    for (size_t index = 0; index < trail.depth; index++) {
        hash = hash_with(hash, trail.sites[index]);
    }
    stack_id id = table_intern(&stacks, hash, is_same_stack, &trail, 0);
    return id != 0 || trail.depth == 0 ? id : store(&trail, hash);
}

void stack_recall(struct stack *stack, stack_id id) {
    stack->depth = 0;
    if (id != 0) {
        const struct stored *stored = record_at(id);
        trail_expand(stack, stored->sites, stored->depth);
    }
}
