#include "heap/bin.h"

#include "heap/arena.h"
#include "heap/metadata.h"
#include "heap/settings.h"
#include "os/bytes.h"
#include "os/pages.h"

enum { OUTBOUND_STACK = 128, OUTBOUND_DELAY = 4, ARENA_GROUPS = 8, CLASS_GROUPS = 16 };

// Fills the empty places in a queue. It is never held, so whoever takes it from the stack drops it.
static const slot_state never_held = STATE_AVAILABLE;
static const struct slot blank = {NULL, (slot_state *)&never_held};

// A ghost is a blank that keeps the address of a slot whose slab was let go. If a new slab brings
// that address back, it takes the ghost's place.
static bool is_blank(struct slot slot) {
    return slot.state == &never_held;
}

static void lay_ghosts(struct bin *bin, size_t taken) {
    for (struct slot *ghost = bin->bottom; ghost <= bin->bottom + bin->queue_mask; ghost++) {
        for (size_t index = 0; is_blank(*ghost) && ghost->start != NULL && index < taken; index++) {
            if (bin->top[index].start == ghost->start) {
                *ghost = bin->top[index];
                bin->top[index] = blank;
            }
        }
    }
}

size_t bin_longest_stack(size_t class) {
    return class == OUTBOUND ? OUTBOUND_STACK : size_classes[class].stack_size;
}

void bin_lengthen(struct bin *bin, size_t class) {
    bin->limit = bin->bottom - min_size(2 * bin_stack_limit(bin), bin_longest_stack(class));
}

bool bin_open(struct bin *bin, size_t class) {
    size_t delay = class == OUTBOUND ? OUTBOUND_DELAY : size_classes[class].delay;
    struct slot *slots = metadata_allocate((bin_longest_stack(class) + delay) * sizeof *slots);
    if (slots == NULL) {
        return false;
    }
    struct slot *bottom = slots + bin_longest_stack(class);
    for (size_t index = 0; index < delay; index++) {
        bottom[index] = blank;
    }
    *bin = (struct bin){.top = bottom,
                        .bottom = bottom,
                        .limit = bottom - SHORTEST_STACK,
                        .queue_mask = (uint16_t)(delay - 1),
                        .slot_size = size_classes[class].slot_size};
    return true;
}

void bin_discard(struct bin *bin, size_t class) {
    if (bin->bottom != NULL) {
        metadata_free(bin->bottom - bin_longest_stack(class));
    }
}

// Moves slots towards the bottom of a stack.
static struct slot *slide(struct slot *to, const struct slot *from, size_t count) {
    return bytes_copy(to, from, count * sizeof *to);
}

size_t bin_refill(struct bin *bin, size_t class, size_t arena, uint64_t *placement) {
    size_t wanted = bin_stack_limit(bin) / 2 - bin_ready_count(bin);
    size_t growth = 0;
    size_t taken = arena_take(arena, class, bin->top - wanted, wanted, placement, &growth);
    if (taken < wanted) {
        slide(bin->top - taken, bin->top - wanted, taken);
    }
    bin->top -= taken;
    lay_ghosts(bin, taken);
    // They have waited long, and are out of the processor's cache.
    for (size_t index = 0; UNLIKELY(PEEK(settings.sweeps)) && index < taken; index++) {
        __builtin_prefetch(bin->top[index].start, 1);
        __builtin_prefetch(bin->top[index].start + bin->slot_size - 1, 1);
    }
    bin_lengthen(bin, class);
    return growth;
}

bool bin_flush(struct bin *bin, size_t keep) {
    bool purged = arenas_give(bin->top + keep, bin_ready_count(bin) - keep);
    bin->top = slide(bin->bottom - keep, bin->top, keep);
    return purged;
}

// A few arenas and classes share each.
static size_t group_of(struct slot slot) {
    map_entry entry = entry_at(unit_of(slot.start));
    return entry_tag(entry) % ARENA_GROUPS * CLASS_GROUPS + entry_detail(entry) % CLASS_GROUPS;
}

SLOW_PATH void bin_sort(struct bin *bin) {
    size_t count = bin_ready_count(bin);
    uint8_t groups[OUTBOUND_STACK];
    uint8_t places[ARENA_GROUPS * CLASS_GROUPS] = {0};
    struct slot copy[OUTBOUND_STACK];
    for (size_t index = 0; index < count; index++) {
        copy[index] = bin->top[index];
        groups[index] = (uint8_t)group_of(copy[index]);
        places[groups[index]]++;
    }
    for (size_t group = 0, passed = 0; group < COUNT_OF(places); group++) {
        passed += places[group];
        places[group] = (uint8_t)passed;
    }
    for (size_t index = 0; index < count; index++) {
        bin->top[--places[groups[index]]] = copy[index];
    }
}

static struct slot *queued(const struct bin *bin, size_t age) {
    return &bin->bottom[(bin->turn - 1U - age) & bin->queue_mask];
}

bool bin_drain(struct bin *bin, size_t keep) {
    if (bin->bottom == NULL) {
        return false;
    }
    bool purged = bin_flush(bin, 0);
    bin->limit = bin->bottom - SHORTEST_STACK;
    for (size_t age = keep; age <= bin->queue_mask; age++) {
        purged |= !is_blank(*queued(bin, age)) && arenas_give(queued(bin, age), 1);
        *queued(bin, age) = blank;
    }
    return purged;
}

// A slot whose poison is to be checked is left whole.
static void purge_behind_first_page(struct slot slot) {
    size_t slot_size = size_classes[entry_detail(entry_at(unit_of(slot.start)))].slot_size;
    uintptr_t from = round_up((uintptr_t)slot.start + STANDARD_POISON, page_size);
    uintptr_t to = round_down((uintptr_t)slot.start + slot_size, page_size);
    if (from + page_size < to && PEEK(*slot.state) == STATE_HELD) {
        pages_purge((void *)from, to - from);
    }
}

bool bin_trim(struct bin *bin, size_t class) {
    bool purged = bin_drain(bin, 1);
    if (bin->bottom == NULL || is_blank(*queued(bin, 0))) {
        return purged;
    }
    struct slot newest = *queued(bin, 0);
    if (class != OUTBOUND && arenas_lend_only(newest)) {
        queued(bin, 0)->state = blank.state;
        return arenas_give(&newest, 1) || purged;
    }
    purge_behind_first_page(newest);
    return purged;
}

size_t bin_held_bytes(const struct bin *bin) {
    size_t bytes = 0;
    for (struct slot *slot = bin->top; slot != NULL && slot <= bin->bottom + bin->queue_mask;
         slot++) {
        bytes += !is_blank(*slot) ? bin->slot_size : 0;
    }
    return bytes;
}
