#include "stack/store.h"

#include "stack/walk.h"

// The rest is kept for sites and images, so that a full store still lets a stack be captured.
#define STORE_LIMIT (RECORD_MEMORY - 32 * MIB)

struct stored {
    struct record record;
    const char *function;
    uint16_t depth;
    bool may_go_stale; // it passes through a library that can be closed
    record_id sites[];
};

struct key {
    const char *function;
    struct trail trail;
};

static struct table stacks;

FAST_PATH bool is_same_stack(const void *record, const void *wanted) {
    const struct stored *stored = record;
    const struct key *key = wanted;
    if (stored->depth != key->trail.depth || stored->function != key->function) {
        return false;
    }
    size_t same = 0;
    while (same < stored->depth && stored->sites[same] == key->trail.sites[same]) {
        same++;
    }
    return same == stored->depth;
}

static bool is_in_closable_image(const struct site *site) {
    return site->loaded == NULL || !site->loaded->is_permanent;
}

SLOW_PATH static stack_id store(const struct key *key, uint64_t hash) {
    stack_id id =
        record_create(sizeof(struct stored) + key->trail.depth * sizeof(record_id), STORE_LIMIT);
    if (id == 0) {
        return 0;
    }
    struct stored *stored = record_at(id);
    stored->function = key->function;
    stored->depth = (uint16_t)key->trail.depth;
    for (size_t index = 0; index < key->trail.depth; index++) {
        stored->sites[index] = key->trail.sites[index];
        stored->may_go_stale |= is_in_closable_image(record_at(stored->sites[index]));
    }
    return table_intern(&stacks, hash, is_same_stack, key, id);
}

static stack_id intern(const struct key *key) {
    uint64_t hash = (uintptr_t)key->function;
    for (size_t index = 0; index < key->trail.depth; index++) {
        hash = hash_with(hash, key->trail.sites[index]);
    }
    stack_id id = table_intern(&stacks, hash, is_same_stack, key, 0);
    return id != 0 || key->trail.depth == 0 ? id : store(key, hash);
}

stack_id stack_record(const char *function, const void *return_address, size_t depth) {
    struct cursor cursor = {.registers = registers_here()};
    cursor.readable = readable_above(cursor.registers.sp);
    struct key key;
    key.function = function;
    walk_from(&key.trail, &cursor, return_address, depth, NULL);
    return intern(&key);
}

// Whether the same addresses still mean the same libraries.
static SLOW_PATH bool is_current(const struct stored *stored) {
    const struct loaded_image *proved = NULL;
    for (size_t index = 0; index < stored->depth; index++) {
        const struct site *site = record_at(stored->sites[index]);
        if (is_in_closable_image(site) && site->loaded != proved) {
            proved = image_around(site->address);
            if (proved != site->loaded) {
                return false;
            }
        }
    }
    return true;
}

static SLOW_PATH stack_id record_and_remember(const char *function, const void *return_address,
                                              size_t depth, struct cursor *cursor, uint64_t hash) {
    struct key key;
    struct evidence evidence;
    key.function = function;
    evidence.sp = cursor->registers.sp;
    evidence.fp_place = 0;
    evidence.count = 0;
    walk_from(&key.trail, cursor, return_address, depth, &evidence);
    stack_id id = intern(&key);
    if (id != 0 && evidence.count <= MEMO_CLUES) {
        memo_keep(hash, id, evidence.clues, evidence.count);
    }
    return id;
}

stack_id stack_record_call(const char *function, const void *return_address, size_t depth) {
    // Asking for it gives this function a frame pointer, so the caller's is saved on the stack.
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    struct cursor cursor = {.registers = registers_here()};
    cursor.readable = readable_above(cursor.registers.sp);
    uint64_t hash =
        hash_with(hash_with(frame, (uintptr_t)return_address), (uintptr_t)function + depth);
    stack_id id = memo_find(&hash, cursor.registers.sp, cursor.readable);
    const struct stored *stored = id != 0 ? record_at(id) : NULL;
    if (LIKELY(stored != NULL) && (!stored->may_go_stale || is_current(stored))) {
        return id;
    }
    return record_and_remember(function, return_address, depth, &cursor, hash);
}

const char *stack_function(stack_id id) {
    return id != 0 ? ((const struct stored *)record_at(id))->function : NULL;
}

void stack_recall(struct stack *stack, stack_id id) {
    stack->depth = 0;
    if (id != 0) {
        const struct stored *stored = record_at(id);
        trail_expand(stack, stored->sites, stored->depth);
    }
}

size_t stack_addresses(const void *addresses[STACK_DEPTH], stack_id id) {
    const struct stored *stored = id != 0 ? record_at(id) : NULL;
    size_t depth = 0;
    for (; stored != NULL && depth < stored->depth; depth++) {
        addresses[depth] =
            (const void *)((const struct site *)record_at(stored->sites[depth]))->address;
    }
    return depth;
}
