#include "heap/poison_check.h"

#include "heap/guard.h"
#include "heap/remains.h"
#include "os/pages.h"

THREAD_LOCAL const char *unreported_damage;

unsigned wiping_code(struct wiping wiping, size_t capacity) {
    bool all = wiping.bytes == round_down(capacity, sizeof(vector));
    size_t vectors = all ? ALL_VECTORS : min_size(wiping.bytes / sizeof(vector), ALL_VECTORS - 1);
    return (unsigned)(vectors << 1 | (wiping.filler == 0 ? FILLED_WITH_ZEROS : 0));
}

static struct wiping decode(size_t code, size_t capacity) {
    size_t vectors = code >> 1 == ALL_VECTORS ? capacity / sizeof(vector) : code >> 1;
    return (struct wiping){vectors * sizeof(vector), code & FILLED_WITH_ZEROS ? 0 : POISON_BYTE};
}

static bool check(const char *start, size_t bytes, uint8_t filler) {
    if (LIKELY(holds_only(start, bytes, filler))) {
        return true;
    }
    size_t offset = 0;
    while (offset < bytes - 1 && (uint8_t)start[offset] == filler) {
        offset++;
    }
    unreported_damage = start + offset;
    return false;
}

bool slot_poison_is_intact(const char *start, size_t slot_size, unsigned state) {
    struct wiping wiping = decode(state >> WIPING_SHIFT, slot_size);
    return check(start, wiping.bytes, wiping.filler);
}

bool slab_poison_is_intact(const struct slab *slab) {
    enum { READ_AHEAD = KIB };
    size_t slot_size = size_classes[slab->class].slot_size;
    for (size_t index = slab->lowest; index < slab->lowest + slab->count; index++) {
        const char *start = slab->start + index * slot_size;
        slot_state state = PEEK(slab->states[index]);
        bool is_whole = state >> WIPING_SHIFT == WHOLLY_POISONED;
        __builtin_prefetch(start + READ_AHEAD);
        if (!(is_whole && holds_only(start, slot_size, POISON_BYTE)) &&
            !slot_poison_is_intact(start, slot_size, state)) {
            return false;
        }
    }
    return true;
}

// Any page of a free run may have been purged, or been a guard for a while.
static bool unit_is_intact(size_t unit) {
    struct remains remains = remains_of(entry_at(unit));
    struct wiping wiping = decode(remains.wiping_code, remains.size + CANARY_BYTES);
    size_t bytes = min_size(excess_over(wiping.bytes, remains.units_back * UNIT),
                            guards_usable_bytes((struct run){.first = unit, .length = 1}));
    for (size_t offset = 0; offset < bytes; offset += page_size) {
        const char *page = unit_address(unit) + offset;
        size_t length = min_size(bytes - offset, page_size);
        if (!holds_only(page, length, wiping.filler) && !holds_only(page, length, 0)) {
            return check(page, length, wiping.filler);
        }
    }
    return true;
}

bool run_poison_is_intact(struct run run) {
    for (size_t unit = run.first; unit < run.first + run.length; unit++) {
        if (!unit_is_intact(unit)) {
            return false;
        }
    }
    return true;
}
