#include "heap/explain.h"

#include "heap/danglers.h"
#include "heap/note.h"
#include "heap/private.h"
#include "heap/remains.h"
#include "heap/window.h"
#include "os/pages.h"
#include "os/text.h"

enum {
    LONGEST_UNDERFLOW = 64,          // a pointer further from the next block is not blamed on it
    LONGEST_GAP = 1024 * MIB / UNIT, // how far to look back from an address that is not mapped
};

// NULL outside private heaps. Without the window's lock it may wrongly be NULL, but never faults.
static const struct moat_heap *heap_at(const void *address) {
    size_t unit = unit_of(address);
    return entry_at(unit) != TAG_FOREIGN ? private_heap(PEEK(PEEK(unit_records)[unit].pool)) : NULL;
}

// The last unit of the heap before the hole that `address` is in, or 0. Others map in holes too.
static size_t unit_before_hole(const void *address) {
    size_t unit = unit_of(address);
    if (unit >= PEEK(address_map.unit_count) || page_is_mapped(address)) {
        return 0;
    }
    for (size_t lowest = excess_over(unit, LONGEST_GAP); unit > lowest; unit--) {
        if (entry_at(unit) != TAG_FOREIGN) {
            return unit;
        }
    }
    return 0;
}

// No block was ever past a slab's last usable slot, so only a live one there is to blame.
static struct block last_usable(struct block block) {
    const struct slab *slab = entry_slab(block.entry);
    size_t index = (size_t)(block.state - slab->states);
    size_t last = (size_t)PEEK(slab->lowest) + PEEK(slab->count) - 1;
    if (index <= last) {
        return block;
    }
    block = block_at(block.start - (index - last) * block.capacity);
    return block.status == BLOCK_LIVE ? block : (struct block){.status = BLOCK_UNUSED};
}

// No access that was once right reaches a slot's last byte, because every slot has one to spare.
static bool falls_short_of(struct block next, struct block block, const char *address,
                           size_t bytes) {
    size_t distance = (size_t)(next.start - address);
    if (next.status != BLOCK_LIVE || distance - 1 >= LONGEST_UNDERFLOW) {
        return false;
    }
    if (block.status == BLOCK_LIVE) {
        return address - (block.start + block.size) >= (ptrdiff_t)distance;
    }
    return block.state == NULL || (address != block.start && bytes >= distance);
}

static struct block nearest(const char *address, size_t bytes) {
    struct block block = block_at(address);
    if (bytes == 0 || is_sampled(block)) {
        return block;
    }
    const char *end = block.state != NULL ? block.start + block.capacity
                                          : (const char *)round_up((uintptr_t)address + 1, UNIT);
    struct block next = block_at(end);
    if (falls_short_of(next, block, address, bytes)) {
        return next;
    }
    size_t before = block.status == BLOCK_FOREIGN ? unit_before_hole(address) : 0;
    if (before != 0) {
        block = block_at(unit_address(before + 1) - 1);
        block = block.state != NULL ? last_usable(block) : block;
        bool is_free_slot = block.state != NULL && block.status != BLOCK_LIVE;
        return is_free_slot ? (struct block){.status = BLOCK_UNUSED} : block;
    }
    return block.state != NULL ? last_usable(block) : block;
}

// A freed run is forgotten by the lookup, but its entries may say what it held.
static struct block recall_freed(struct block block, const void *address) {
    size_t unit = unit_of(address);
    map_entry entry = entry_at(unit);
    struct remains remains = remains_of(entry);
    bool was_alone = entry_tag(entry) == TAG_FREED && entry_detail(entry) == FREED_UNMAPPED;
    size_t back = was_alone ? entry_payload(entry) : remains.units_back;
    block.start = remains.is_known || was_alone ? unit_address(unit - back) : NULL;
    block.size = remains.is_known ? remains.size : SIZE_UNKNOWN;
    return block;
}

static void add_note(struct subject *subject, struct block block) {
    struct block now = block_at(block.start);
    struct note note = note_read(now.state != NULL ? now : block);
    subject->allocated_at = note.allocated_at;
    subject->freed_at = note.freed_at;
    if (subject->size == SIZE_UNKNOWN && note.freed_at != 0 && note.size != UINT32_MAX) {
        subject->size = note.size;
    }
}

static struct holder holder_of(const void *address) {
    const struct dangler *dangler = dangler_of(address);
    if (dangler == NULL) {
        return (struct holder){0};
    }
    struct holder holder = {(const char *)dangler->address, .place = dangler->place};
    struct block block = block_at(holder.address);
    if (block.status == BLOCK_LIVE) {
        holder.block = block.start;
        holder.block_size = block.size;
        holder.allocated_at = note_read(block).allocated_at;
    }
    return holder;
}

struct subject explain_block(const void *address, size_t bytes) {
    // Notes come and go under the lock. Most processes have none, and so never wait here.
    bool locking = (notes_exist() || danglers_exist()) && !lock_is_any_held();
    if (locking) {
        lock_acquire(&window_lock);
    }
    struct block block = nearest(address, bytes);
    if (block.status != BLOCK_LIVE && !is_sampled(block)) {
        block.size = SIZE_UNKNOWN;
        block = block.state == NULL ? recall_freed(block, address) : block;
    }
    bool in_heap = block.status != BLOCK_FOREIGN;
    const struct moat_heap *heap = in_heap ? heap_at(block.start ?: address) : thread_heap;
    bool is_unused = block.status == BLOCK_UNUSED && block_at(address).status == BLOCK_UNUSED;
    struct subject subject = {
        .start = block.start,
        .size = block.size,
        .is_freed = block.status == BLOCK_FREED || is_unused, // it may have been freed long ago
        .on_error = option_of(heap != NULL ? &heap->settings : &settings, OPTION_ON_ERROR),
    };
    if (heap != NULL && in_heap) {
        struct text name = text_in(subject.heap, sizeof subject.heap);
        text_add(&name, heap->name);
    }
    if (locking) {
        if (block.start != NULL) {
            add_note(&subject, block);
        }
        if (block.status != BLOCK_LIVE) {
            subject.holder = holder_of(address);
        }
        lock_release(&window_lock);
    }
    return subject;
}

static enum place place_in_hole(const void *address) {
    const char *next_unit = (const char *)round_up((uintptr_t)address + 1, UNIT);
    if (next_unit - (const char *)address <= LONGEST_UNDERFLOW &&
        block_at(next_unit).status == BLOCK_LIVE && !page_is_mapped(address)) {
        return PLACE_GUARD;
    }
    size_t before = unit_before_hole(address);
    if (before == 0) {
        return PLACE_FOREIGN;
    }
    map_entry entry = entry_at(before);
    bool follows_a_mapping = before + 1 == unit_of(address) && entry_tag(entry) != TAG_FREED;
    return follows_a_mapping || entry_tag(entry) == TAG_LARGE_REST ? PLACE_GUARD : PLACE_UNMAPPED;
}

static bool is_in_own_pages(struct block block, const void *address) {
    uintptr_t from = round_down((uintptr_t)block.start, page_size);
    uintptr_t to = round_up((uintptr_t)block.start + block.size, page_size);
    return block.status == BLOCK_LIVE && (uintptr_t)address - from < to - from;
}

enum place explain_place(const void *address) {
    size_t unit = unit_of(address);
    map_entry entry = entry_at(unit);
    if (entry == TAG_FOREIGN) {
        return place_in_hole(address);
    }
    const struct moat_heap *heap = heap_at(address);
    if (is_protected(heap)) {
        return heap->access == MOAT_READ_ONLY ? PLACE_READ_ONLY_HEAP : PLACE_INACCESSIBLE_HEAP;
    }
    if (entry_tag(entry) == TAG_FREED && entry_detail(entry) >= FREED_UNMAPPED) {
        return entry_detail(entry) == FREED_WITH_HEAP ? PLACE_DESTROYED_HEAP : PLACE_UNMAPPED;
    }
    struct block block = block_at(address);
    if (is_sampled(block)) {
        return is_in_own_pages(block, address) ? PLACE_ORDINARY : PLACE_SAMPLED;
    }
    bool in_last_page = (uintptr_t)address % UNIT >= UNIT - page_size;
    return in_last_page && PEEK(unit_records)[unit].guard != GUARD_NONE ? PLACE_GUARD
                                                                        : PLACE_ORDINARY;
}

bool explain_is_concealed(const void *address) {
    const struct moat_heap *heap = heap_at(address);
    return heap != NULL && heap->is_concealed;
}
