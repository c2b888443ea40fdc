#include "heap/note.h"

#include "heap/handle.h"
#include "heap/metadata.h"
#include "heap/window.h"

#include <sys/single_threaded.h>

// So that one note in a slab of thousands of slots costs a page.
enum { NOTES_ON_A_PAGE = 128 };

static bool any_note;
static uint64_t last_order;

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
FAST_PATH void set(struct note *note, struct note value) {
    POKE(note->allocated_at, value.allocated_at);
    POKE(note->freed_at, value.freed_at);
    POKE(note->weight, value.weight);
    POKE(note->order, value.order);
    POKE(note->argument, value.argument);
}

void note_clear(struct note *note) {
    if (note->handle != 0) {
        handle_end(note->handle);
        note->handle = 0;
    }
    if (note->allocated_at != 0) {
        set(note, (struct note){0});
    }
}

static SLOW_PATH void rewrite_under_lock(struct block block, struct note value) {
    lock_acquire(&window_lock);
    struct note *note = make(block);
    if (note != NULL) {
        note_clear(note);
        set(note, value);
    }
    lock_release(&window_lock);
}

// The block is the caller's own, so the note of a slot needs the lock only to be made or to end
// its handles.
FAST_PATH void rewrite(struct block block, struct note value) {
    struct note *note = block.state != NULL ? find(block) : NULL;
    if (LIKELY(note != NULL) && LIKELY(note->handle == 0)) {
        set(note, value);
    } else if (note != NULL || value.allocated_at != 0 || (block.state == NULL && notes_exist())) {
        rewrite_under_lock(block, value);
    }
}

FAST_PATH stack_id record(const struct settings *own, struct call call) {
    size_t depth = option_of(own, OPTION_TRACE_DEPTH);
    return traces_all(option_of(own, OPTION_TRACE))
               ? stack_record_call(call.function, call.return_address, depth)
               : stack_record(call.function, call.return_address, depth);
}

uint64_t note_last_order(void) {
    return PEEK(last_order);
}

static uint64_t next_order(void) {
    return __libc_single_threaded ? ++last_order
                                  : __atomic_add_fetch(&last_order, 1, __ATOMIC_RELAXED);
}

void note_allocation(struct block block, const struct settings *own, const struct origin *origin) {
    stack_id stack = origin != NULL ? record(own, origin->call) : 0;
    rewrite(block, stack == 0 ? (struct note){0}
                              : (struct note){.allocated_at = stack,
                                              .weight = origin->weight,
                                              .order = next_order(),
                                              .argument = origin->argument});
}

// malloc's fast path leaves the note of the slot's last block, which a live block must not claim.
struct note note_read(struct block block) {
    const struct note *note = find(block);
    if (note == NULL || (block.status == BLOCK_LIVE && PEEK(note->freed_at) != 0)) {
        return (struct note){0};
    }
    return (struct note){PEEK(note->allocated_at), PEEK(note->freed_at),
                         .weight = PEEK(note->weight), .order = PEEK(note->order),
                         .argument = PEEK(note->argument)};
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

void note_free(struct block block, const struct settings *own, struct call call) {
    if (!notes_exist()) {
        return;
    }
    size_t trace = option_of(own, OPTION_TRACE);
    bool is_wanted = trace == TRACE_ON || trace == TRACE_OFF || is_sampled(block);
    stack_id allocated_at = is_wanted ? allocation_of(block) : 0;
    stack_id freed_at = allocated_at != 0 ? record(own, call) : 0;
    rewrite(block, freed_at == 0
                       ? (struct note){0}
                       : (struct note){allocated_at, freed_at,
                                       .size = (uint32_t)min_size(block.size, UINT32_MAX)});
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
