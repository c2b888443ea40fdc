#include "heap/note.h"

#include "heap/handle.h"
#include "heap/metadata.h"
#include "heap/window.h"

// So that one note in a slab of thousands of slots costs a page.
enum { NOTES_ON_A_PAGE = 256 };

static bool any_note;

bool notes_exist(void) {
    return PEEK(any_note);
}

static size_t index_of(struct block block) {
    return (size_t)(block.state - entry_slab(block.entry)->states);
}

static size_t page_count(const struct slab *slab) {
    return slab_state_count(slab) / NOTES_ON_A_PAGE + 1;
}

// NULL if the block has none. Only a large block needs the lock.
static struct note *find(struct block block) {
    if (block.state == NULL) {
        return &unit_records[first_unit_of(block)].note;
    }
    // Both pair with the releases in make.
    struct note **pages = __atomic_load_n(&entry_slab(block.entry)->notes, __ATOMIC_ACQUIRE);
    struct note *page =
        pages != NULL ? __atomic_load_n(&pages[index_of(block) / NOTES_ON_A_PAGE], __ATOMIC_ACQUIRE)
                      : NULL;
    return page != NULL ? page + index_of(block) % NOTES_ON_A_PAGE : NULL;
}

// Needs the lock. NULL if memory is short.
static struct note *make(struct block block) {
    POKE(any_note, true);
    struct note *note = find(block);
    if (note != NULL) {
        return note;
    }
    struct slab *slab = entry_slab(block.entry);
    if (slab->notes == NULL) {
        struct note **pages = metadata_allocate(page_count(slab) * sizeof(struct note *));
        if (pages == NULL) {
            return NULL;
        }
        __atomic_store_n(&slab->notes, pages, __ATOMIC_RELEASE);
        slab_publish(slab);
    }
    note = metadata_allocate(min_size(slab_state_count(slab), NOTES_ON_A_PAGE) * sizeof *note);
    __atomic_store_n(&slab->notes[index_of(block) / NOTES_ON_A_PAGE], note, __ATOMIC_RELEASE);
    return find(block);
}

// A report may read a note at any time, under the lock, so each field is set as a whole.
static void set(struct note *note, stack_id allocated_at, stack_id freed_at, size_t size) {
    POKE(note->allocated_at, allocated_at);
    POKE(note->freed_at, freed_at);
    POKE(note->size, (uint32_t)min_size(size, UINT32_MAX));
}

void note_clear(struct note *note) {
    if (note->handle != 0) {
        handle_end(note->handle);
        note->handle = 0;
    }
    if (note->allocated_at != 0) {
        set(note, 0, 0, 0);
    }
}

// The block is the caller's own, so the note of a slot needs the lock only to be made or to end
// its handles.
static void rewrite(struct block block, stack_id allocated_at, stack_id freed_at) {
    struct note *note = block.state != NULL ? find(block) : NULL;
    if (note != NULL && note->handle == 0) {
        set(note, allocated_at, freed_at, block.size);
        return;
    }
    if (note == NULL && allocated_at == 0 && (block.state != NULL || !notes_exist())) {
        return;
    }
    lock_acquire(&window_lock);
    note = make(block);
    if (note != NULL) {
        note_clear(note);
        set(note, allocated_at, freed_at, block.size);
    }
    lock_release(&window_lock);
}

void note_allocation(struct block block, stack_id allocated_at) {
    rewrite(block, allocated_at, 0);
}

// malloc's fast path leaves the note of the slot's last block, which a live block must not claim.
struct note note_read(struct block block) {
    const struct note *note = find(block);
    if (note == NULL || (block.status == BLOCK_LIVE && PEEK(note->freed_at) != 0)) {
        return (struct note){0};
    }
    return (struct note){PEEK(note->allocated_at), PEEK(note->freed_at), .size = PEEK(note->size)};
}

static stack_id allocation_of(struct block block) {
    if (block.state != NULL) {
        return note_read(block).allocated_at;
    }
    lock_acquire(&window_lock);
    stack_id allocated_at = note_read(block).allocated_at;
    lock_release(&window_lock);
    return allocated_at;
}

void note_free(struct block block, const void *return_address) {
    if (notes_exist()) {
        stack_id allocated_at = allocation_of(block);
        stack_id freed_at = allocated_at != 0 ? stack_record(return_address) : 0;
        rewrite(block, freed_at != 0 ? allocated_at : 0, freed_at);
    }
}

uint64_t note_generation(struct block block) {
    lock_acquire(&window_lock);
    // No slab comes or goes under the lock, so this also makes a stale pointer harmless.
    struct block now = block_at(block.start);
    struct note *note = is_start_of_live(now, block.start) ? make(now) : NULL;
    if (note != NULL && note->handle == 0) {
        note->handle = handle_begin();
    }
    uint64_t generation = note != NULL ? handle_generation(note->handle) : 0;
    lock_release(&window_lock);
    return generation;
}

void notes_release(struct slab *slab) {
    for (size_t page = 0; slab->notes != NULL && page < page_count(slab); page++) {
        struct note *notes = slab->notes[page];
        if (notes != NULL) {
            for (size_t index = min_size(slab_state_count(slab), NOTES_ON_A_PAGE); index != 0;) {
                note_clear(&notes[--index]);
            }
            metadata_free(notes);
        }
    }
    if (slab->notes != NULL) {
        metadata_free(slab->notes);
    }
}
