#include "heap/verify.h"

#include "heap/explain.h"
#include "heap/heap.h"
#include "heap/private.h"

enum { MOST_REPORTS = 16 };

// Kept until the locks are released, because a report may end in the program's own abort handler.
struct findings {
    size_t count;
    struct finding {
        enum mistake mistake;
        const void *start;
    } first[MOST_REPORTS];
};

static void note(struct findings *findings, struct finding finding) {
    if (findings->count < MOST_REPORTS) {
        findings->first[findings->count] = finding;
    }
    findings->count++;
}

// The owner may be writing the block's bytes in the window, which the mask leaves out, or freeing
// the block, which the caller rules out afterwards.
__attribute__((no_sanitize("thread"), noinline)) static vector read_window(struct canary canary) {
    return *(const volatile vector *)canary.window;
}

static bool looks_damaged(struct block block) {
    if (!(block.marks & MARK_CANARY)) {
        return false;
    }
    struct canary canary = block_canary(block);
    return !canary_matches(canary, read_window(canary));
}

static bool exchange_state(slot_state *place, slot_state from, slot_state to) {
    return __atomic_compare_exchange_n(place, &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

// A block can be freed and its slot used again in the very same state while it is being read. So
// look again with the family cleared, a state that no other code writes. Any free or realloc
// overwrites that before it touches the canary.
static bool stays_damaged(struct block block, slot_state state) {
    slot_state suspect = state & (slot_state)~MARK_FAMILY;
    if (!exchange_state(block.state, state, suspect)) {
        return false;
    }
    bool damaged = looks_damaged(block);
    return exchange_state(block.state, suspect, state) && damaged;
}

static void check_slab(map_entry entry, struct findings *findings) {
    struct slab *slab = entry_slab(entry);
    size_t available = 0;
    for (size_t index = slab->lowest; index < slab->lowest + slab->count; index++) {
        struct slot slot = {slab->start + index * size_classes[slab->class].slot_size,
                            &slab->states[index]};
        // Pairs with the releases in make_live and change_state.
        slot_state state = __atomic_load_n(slot.state, __ATOMIC_ACQUIRE);
        struct block block = small_block(entry, slot, state);
        available += state_is_available(state);
        if (looks_damaged(block) && stays_damaged(block, state)) {
            note(findings, (struct finding){BROKEN_CANARY, block.start});
        }
    }
    if (available != slab->available) {
        note(findings, (struct finding){BROKEN_RECORDS, slab->start});
    }
}

static void check_unit(size_t unit, struct findings *findings) {
    map_entry entry = entry_at(unit);
    const struct moat_heap *heap =
        entry != TAG_FOREIGN ? private_heap(unit_records[unit].pool) : NULL;
    if (heap != NULL && heap->access == MOAT_NO_ACCESS) {
        return;
    }
    if (is_slab(entry) && entry_slab(entry)->start == unit_address(unit)) {
        check_slab(entry, findings);
    } else if (entry_tag(entry) == TAG_LARGE || entry_tag(entry) == TAG_SAMPLED) {
        struct block block = block_at(unit_address(unit));
        if ((block.marks & MARK_CANARY) && large_canary_is_readable(block) &&
            looks_damaged(block)) {
            note(findings, (struct finding){BROKEN_CANARY, block.start});
        }
    }
}

size_t heap_verify(struct call call) {
    struct findings findings = {0};
    heap_lock();
    tags_overlook(true);
    for (size_t unit = 0; unit < address_map.unit_count; unit++) {
        check_unit(unit, &findings);
    }
    tags_overlook(false);
    heap_unlock();
    for (size_t index = 0; index < min_size(findings.count, MOST_REPORTS); index++) {
        violation_report(
            &(struct violation){.mistake = findings.first[index].mistake,
                                .call = call,
                                .pointer = findings.first[index].start,
                                .block = explain_block(findings.first[index].start, 0)});
    }
    return findings.count;
}
