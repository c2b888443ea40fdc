#include "heap/slab_pages.h"

#include "heap/huge.h"
#include "heap/poison_check.h"
#include "heap/state_masks.h"
#include "heap/window.h"
#include "os/pages.h"

enum { HUGE_GAIN_DIVISOR = 4 }; // this share of a slab is worth the loss of a huge page

// Of pages, or of slots.
struct range {
    size_t first;
    size_t end;
};

static size_t page_at(size_t offset) {
    return offset >> floor_log2(page_size);
}

static struct range pages_of(size_t offset, size_t bytes) {
    return (struct range){page_at(offset), page_at(offset + bytes - 1) + 1};
}

static struct range usable_pages(const struct slab *slab) {
    size_t slot_size = size_classes[slab->class].slot_size;
    return pages_of(slab->lowest * slot_size, slab->count * slot_size);
}

static struct range slots_on(const struct slab *slab, struct range pages) {
    size_t slot_size = size_classes[slab->class].slot_size;
    return (struct range){
        max_size(pages.first * page_size / slot_size, slab->lowest),
        min_size((pages.end * page_size - 1) / slot_size + 1, (size_t)slab->lowest + slab->count)};
}

static bool has_page(const struct page_set *set, size_t page) {
    return set->words[page / 64] >> page % 64 & 1;
}

static void toggle_page(struct page_set *set, size_t page) {
    set->words[page / 64] ^= (uint64_t)1 << page % 64;
}

// Returns how many of the pages were otherwise.
static size_t set_absent(struct slab *slab, struct range pages, bool absent) {
    size_t changed = 0;
    for (size_t page = pages.first; page < pages.end; page++) {
        if (has_page(&slab->absent, page) != absent) {
            toggle_page(&slab->absent, page);
            changed++;
        }
    }
    slab->absent_count =
        (uint16_t)(absent ? slab->absent_count + changed : slab->absent_count - changed);
    return changed;
}

void slab_pages_start(struct slab *slab, bool untouched) {
    if (untouched) {
        set_absent(slab, usable_pages(slab), true);
    }
}

size_t slab_pages_note_taken(struct slab *slab, const struct slot *slots, size_t count) {
    size_t slot_size = size_classes[slab->class].slot_size;
    size_t pages = 0;
    for (size_t index = 0, next = 0; index < count && slab->absent_count != 0; index = next) {
        // No whole page fits between slots that are this close, so they count as one stretch.
        for (next = index + 1; next < count; next++) {
            if ((size_t)(slots[next].start - slots[next - 1].start) - slot_size >= page_size) {
                break;
            }
        }
        size_t bytes = (size_t)(slots[next - 1].start - slots[index].start) + slot_size;
        pages +=
            set_absent(slab, pages_of((size_t)(slots[index].start - slab->start), bytes), false);
    }
    return slab->was_purged ? pages * page_size : 0;
}

size_t slab_resident_bytes(const struct slab *slab) {
    struct range pages = usable_pages(slab);
    return (pages.end - pages.first - slab->absent_count) * page_size;
}

static bool is_free(const struct slab *slab, size_t page) {
    struct range slots = slots_on(slab, (struct range){page, page + 1});
    for (size_t index = slots.first; index < slots.end; index += MASK_WIDTH) {
        if (~mask_available(&slab->states[index]) & mask_first(slots.end - index)) {
            return false;
        }
    }
    return true;
}

static size_t purge(struct slab *slab, struct range pages) {
    size_t slot_size = size_classes[slab->class].slot_size;
    struct range slots = slots_on(slab, pages);
    for (size_t index = slots.first; index < slots.end; index++) {
        slot_state state = PEEK(slab->states[index]);
        if (state == STATE_AVAILABLE) {
            continue;
        }
        if (!slot_poison_is_intact(slab->start + index * slot_size, slot_size, state)) {
            return 0; // it is found again, and dropped, when it is next handed out
        }
        POKE(slab->states[index], STATE_AVAILABLE); // it will have no poison to check
    }
    if (!pages_purge(slab->start + pages.first * page_size,
                     (pages.end - pages.first) * page_size)) {
        return 0;
    }
    slab->was_purged = true;
    return set_absent(slab, pages, true) * page_size;
}

// False if the slab is better left in its huge page.
static bool leave_huge_pages(struct slab *slab, bool is_worth_it) {
    lock_acquire(&window_lock);
    struct run run = run_at(unit_of(slab->start));
    bool may_leave = is_worth_it || !huge_pages_may_hold(run);
    if (may_leave) {
        huge_pages_split(run);
        slab->may_be_huge = false;
    }
    lock_release(&window_lock);
    return may_leave;
}

size_t slab_trim(struct slab *slab, bool thorough) {
    struct range usable = usable_pages(slab);
    struct page_set free = {0};
    size_t free_count = 0;
    for (size_t page = usable.first; page < usable.end; page++) {
        if (!has_page(&slab->absent, page) && is_free(slab, page)) {
            toggle_page(&free, page);
            free_count++;
        }
    }
    bool gains_much = free_count * HUGE_GAIN_DIVISOR >= usable.end - usable.first;
    if (free_count != 0 && slab->may_be_huge && !leave_huge_pages(slab, thorough || gains_much)) {
        slab->spared = true;
        return 0;
    }
    size_t purged = 0;
    for (size_t page = usable.first; page < usable.end; page++) {
        struct range pages = {page, page};
        // One call may as well cross pages that are gone already.
        for (; page < usable.end && (has_page(&free, page) || has_page(&slab->absent, page));
             page++) {
            pages.end = has_page(&free, page) ? page + 1 : pages.end;
        }
        purged += pages.end != pages.first ? purge(slab, pages) : 0;
    }
    slab->trimmed = true;
    return purged;
}
