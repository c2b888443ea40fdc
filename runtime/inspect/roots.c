#include "inspect/roots.h"

#include "fault/memory.h"
#include "heap/metadata.h"
#include "heap/shadow.h"
#include "inspect/sieve.h"
#include "os/modules.h"
#include "os/supplied_stacks.h"
#include "report/journal.h"
#include "report/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_SAVED_WORDS = 256 * 1024 };
enum { PAGES_ABOVE_A_STACK = 64 }; // how far below its top a tombstone is looked for

// In a thread that has ended, its own address, inverted. glibc clears it when it reuses the stack.
static THREAD_LOCAL uintptr_t tombstone;
// Where it lies in its page, which is the same in every stack that glibc makes; plus one.
static size_t tombstone_offset;

void roots_note_thread_end(void) {
    tombstone = ~(uintptr_t)&tombstone;
    POKE(tombstone_offset, (uintptr_t)&tombstone % page_size + 1);
}

static bool holds(struct stretch stretch, uintptr_t address) {
    return address - stretch.start < stretch.end - stretch.start;
}

// The thread's descriptor stays in use, since it points to blocks of glibc's. 0 if there is none.
static uintptr_t descriptor_of_ended_thread(struct stretch stack) {
    uintptr_t place = stack.end - page_size + tombstone_offset - 1;
    for (size_t step = 0; tombstone_offset != 0 && step < PAGES_ABOVE_A_STACK &&
                          holds(stack, place) && page_is_readable((const void *)place);
         step++, place -= page_size) {
        uintptr_t descriptor = place - ((uintptr_t)&tombstone - pthread_self());
        if (*(const word *)place == ~place && holds(stack, descriptor)) {
            return descriptor;
        }
    }
    return 0;
}

// The threads that have something in a mapping.
struct tenants {
    size_t count;
    size_t at_home; // both run on it and have their descriptor there
    uintptr_t lowest;
};

static void add_tenant(struct tenants *tenants, struct stretch stretch, uintptr_t stack_pointer,
                       uintptr_t descriptor) {
    bool runs = holds(stretch, stack_pointer);
    tenants->count += runs || holds(stretch, descriptor);
    tenants->at_home += runs && holds(stretch, descriptor) && stack_pointer < descriptor;
    tenants->lowest = runs ? min_size(tenants->lowest, stack_pointer) : tenants->lowest;
}

// Where the part in use starts if the mapping is surely one thread's stack, and otherwise 0.
static uintptr_t start_of_stack(const struct scan *scan, const struct region *region,
                                bool follows_a_guard, bool *has_ended) {
    struct stretch stretch = {region->start, region->end};
    if (!region->is_first_stack && (!follows_a_guard || region->is_file || !stacks_are_glibcs())) {
        return 0;
    }
    struct tenants tenants = {.lowest = region->end};
    add_tenant(&tenants, stretch, scan->floor, pthread_self());
    for (size_t index = 0; index < scan->world.count; index++) {
        const struct halted_thread *thread = &scan->world.threads[index];
        add_tenant(&tenants, stretch, thread->stack_pointer, thread->descriptor);
    }
    if (region->is_first_stack) {
        return tenants.count == 1 ? tenants.lowest : region->start;
    }
    if (tenants.count == 0) {
        *has_ended = true;
        return descriptor_of_ended_thread(stretch);
    }
    return tenants.count == 1 && tenants.at_home == 1 ? tenants.lowest : 0;
}

// The kernel may have merged a mapping of the program's with the heap's.
static void visit_outside_heap(struct word_visitor *visitor, struct stretch stretch,
                               bool is_shared) {
    uintptr_t window_end = (uintptr_t)unit_address(address_map.unit_count);
    for (uintptr_t address = max_size(stretch.start, address_map.base);
         address < min_size(stretch.end, window_end);) {
        uintptr_t next = round_up(address + 1, UNIT);
        if (entry_at(unit_of((const void *)address)) != TAG_FOREIGN) {
            if (stretch.start < address) {
                words_visit(visitor, (struct stretch){stretch.start, address}, is_shared);
            }
            stretch.start = next;
        }
        address = next;
    }
    if (stretch.start < stretch.end) {
        words_visit(visitor, stretch, is_shared);
    }
}

struct tour {
    struct word_visitor *visitor;
    enum stacks stacks;
    bool only_shared;
    uintptr_t guard_end;
};

// Reports leave copies of the pointers that they are about.
static bool is_moats_own(uintptr_t start, bool follows_a_guard) {
    return metadata_holds(start) || shadow_holds(start) || journal_starts_at(start) ||
           workspace_lies_idle_at(start) || (follows_a_guard && scan_is_scratch(start));
}

static void visit_region(const struct region *region, void *context) {
    struct tour *tour = context;
    struct word_visitor *visitor = tour->visitor;
    bool follows_a_guard = tour->guard_end == region->start;
    tour->guard_end = region->is_readable ? 0 : region->end;
    // What is read-only now may have been written before. Of files, that is likely only for the
    // data of programs and libraries.
    bool is_global = module_holds((const void *)region->start);
    bool may_be_written =
        region->is_writable || !region->is_file || (is_global && !region->is_executable);
    if (!region->is_readable || !may_be_written || region->is_device ||
        (tour->only_shared && !region->is_shared) || is_moats_own(region->start, follows_a_guard)) {
        return;
    }
    bool has_ended = false;
    uintptr_t in_use = start_of_stack(visitor->scan, region, follows_a_guard, &has_ended);
    visitor->place = in_use != 0 ? MOAT_IN_STACK : is_global ? MOAT_IN_GLOBAL : MOAT_IN_MAPPING;
    uintptr_t start =
        in_use != 0 && (has_ended || tour->stacks == STACKS_IN_USE) ? in_use : region->start;
    visit_outside_heap(visitor, (struct stretch){start, region->end}, region->is_shared);
}

static int visit_regions(struct tour tour) {
    long descriptor = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return errno;
    }
    bool is_whole = memory_visit_regions((int)descriptor, visit_region, &tour);
    syscall(SYS_close, descriptor);
    return is_whole ? 0 : EIO;
}

static void save_words(struct word_visitor *visitor, const word *from, const word *to) {
    struct scan *scan = visitor->scan;
    for (; from < to; from += SIEVE_WORDS) {
        struct sifted sifted;
        sift(&sifted, sieve_for_heap(), from, min_size((size_t)(to - from), SIEVE_WORDS));
        for (size_t index = 0; index < sifted.count; index++, scan->saved_count++) {
            scan->saved[scan->saved_count % MOST_SAVED_WORDS] = PEEK(from[sifted.indices[index]]);
        }
    }
}

bool roots_save_shared(struct scan *scan) {
    struct word_visitor visitor = {save_words, scan, MOAT_IN_MAPPING};
    scan->saved = scan_scratch(scan, MOST_SAVED_WORDS * sizeof(word));
    bool is_done = scan->saved != NULL &&
                   visit_regions((struct tour){&visitor, .only_shared = true}) == 0 &&
                   scan->saved_count <= MOST_SAVED_WORDS;
    scan->saved_count = is_done ? scan->saved_count : 0;
    return is_done;
}

int roots_visit(struct word_visitor *visitor, enum stacks stacks) {
    const struct scan *scan = visitor->scan;
    int error = visit_regions((struct tour){visitor, .stacks = stacks});
    visitor->place = MOAT_IN_REGISTER;
    for (size_t index = 0; index < scan->world.count; index++) {
        struct stretch registers = scan->world.threads[index].registers;
        visitor->visit(visitor, (const word *)round_up(registers.start, sizeof(word)),
                       (const word *)round_down(registers.end, sizeof(word)));
    }
    visitor->visit(visitor, &scan->floor, &scan->floor + 1); // a coroutine's stack may be a block
    if (scan->saved_count != 0) {
        visitor->visit(visitor, scan->saved, scan->saved + scan->saved_count);
    }
    visitor->place = MOAT_IN_BLOCK;
    return error;
}
