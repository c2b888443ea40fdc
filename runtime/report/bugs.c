#include "report/bugs.h"

#include "options/patterns.h"
#include "os/clock.h"
#include "os/hash.h"
#include "os/modules.h"

#include <string.h>

struct bug bugs[MOST_BUGS + 1];

// Hints, by call key. Each is checked against the bug that it leads to.
static uint16_t shortcuts[MOST_BUGS];
static uint64_t tally[KIND_COUNT][ACTION_COUNT];
static bool is_used;

// Code that belongs to no image has no address that lasts, so all of it counts as one place.
static uint64_t hash_add_frame(uint64_t hash, struct frame frame) {
    if (frame.image == NULL) {
        return hash;
    }
    for (size_t index = 0; index < frame.image->build_id_bytes; index++) {
        hash = hash_add(hash, frame.image->build_id[index]);
    }
    if (frame.image->build_id_bytes == 0) {
        hash = hash_add_string(hash, last_part_of(frame.image->path));
    }
    return hash_add(hash, frame.offset);
}

static uint64_t hash_of_kind(const struct violation *violation) {
    uint64_t hash = hash_add_string(violation->access, kind_name(violation->mistake));
    hash = violation->block.home != HOME_HEAP ? hash_add(hash, violation->block.home) : hash;
    return hash_add_string(hash, violation->call.function);
}

uint64_t bug_id(const struct violation *violation, const struct stack *stack) {
    uint64_t hash = hash_of_kind(violation);
    for (size_t index = 0; index < stack->depth; index++) {
        hash = hash_add_frame(hash, stack->frames[index]);
        if (!is_in_runtime(stack->frames[index])) {
            break;
        }
    }
    return max_size(hash, 1);
}

// With the module's name, since another may be loaded at the address of one that was closed.
static uint64_t call_key(const struct violation *violation) {
    const struct link_map *module = module_around(violation->call.return_address);
    uint64_t hash = hash_add(hash_of_kind(violation), (uintptr_t)violation->call.return_address);
    return max_size(hash_add_string(hash, module != NULL ? module->l_name : NULL), 1);
}

// The atomics in this file order nothing: each word means something by itself.
static struct bug *place_of(uint64_t id) {
    for (size_t step = 0; step < MOST_BUGS; step++) {
        struct bug *bug = &bugs[(id + step) % MOST_BUGS];
        uint64_t found = PEEK(bug->id);
        if (found == 0 && __atomic_compare_exchange_n(&bug->id, &found, id, false, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
            return bug;
        }
        if (found == id) {
            return bug;
        }
    }
    return UNTRACKED_BUGS;
}

struct bug *bug_find(uint64_t id, const struct violation *violation, const struct stack *stack) {
    POKE(is_used, true);
    struct bug *bug = place_of(id);
    if (bug != UNTRACKED_BUGS && !is_in_runtime(stack->frames[0])) {
        uint64_t key = call_key(violation);
        POKE(bug->call_key, key);
        POKE(shortcuts[key % MOST_BUGS], (uint16_t)(bug - bugs));
    }
    return bug;
}

struct bug *bug_find_quickly(const struct violation *violation) {
    uint64_t key = call_key(violation);
    struct bug *bug = &bugs[PEEK(shortcuts[key % MOST_BUGS])];
    return PEEK(bug->call_key) == key && PEEK(bug->id) != 0 ? bug : NULL;
}

bool bug_take_turn(struct bug *bug) {
    uint64_t now = clock_seconds();
    uint64_t due = PEEK(bug->next_report);
    // One more, because the clock drops the fraction of a second.
    return now >= due &&
           __atomic_compare_exchange_n(&bug->next_report, &due, now + SECONDS_BETWEEN_REPORTS + 1,
                                       false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

void bugs_add_to_tally(enum mistake mistake, moat_action action) {
    __atomic_add_fetch(&tally[kind_of(mistake)][action], 1, __ATOMIC_RELAXED);
}

uint64_t bugs_tally(enum kind kind, moat_action action) {
    return PEEK(tally[kind][action]);
}

void bugs_forget(void) {
    if (is_used) {
        memset(bugs, 0, sizeof bugs);
        memset(tally, 0, sizeof tally);
    }
    is_used = false;
}
