#include "inspect/pointers.h"

#include "inspect/blocks.h"
#include "inspect/roots.h"

#include <errno.h>

enum { MOST_IN_PLACE = 64 * MIB };

struct finder {
    struct word_visitor visitor;
    struct block target;
    const void *holder;
};

static void list_pointers(struct word_visitor *visitor, const word *from, const word *to) {
    const struct finder *finder = (const struct finder *)visitor;
    struct pointers *pointers = visitor->scan->result;
    // The saved words have no addresses, and shared memory itself has been read too.
    for (; from < to && from != visitor->scan->saved; from++) {
        if (points_to(*from, finder->target) && pointers->count++ < MOST_POINTERS) {
            pointers->listed[pointers->count - 1] = (moat_pointer){
                .address = visitor->place != MOAT_IN_REGISTER ? from : NULL,
                .offset = (*from & ~tag_mask) - (uintptr_t)finder->target.start,
                .place = visitor->place,
                .holder = finder->holder,
            };
        }
    }
}

static int search_memory(struct scan *scan) {
    const void *target = (const void *)~((struct pointer_search *)scan)->inverse_target;
    struct finder *finder = scan_scratch(scan, sizeof *finder); // where it is not found itself
    if (finder == NULL) {
        return ENOMEM;
    }
    *finder = (struct finder){{list_pointers, scan, MOAT_IN_BLOCK}, .target = block_at(target)};
    if (finder->target.status != BLOCK_LIVE || !points_to((uintptr_t)target, finder->target)) {
        return EINVAL;
    }
    for (struct cursor_over_blocks at = {0}; next_live_block(&at);) {
        finder->holder = at.block.start;
        words_visit_block(&finder->visitor, at.block);
    }
    finder->holder = NULL;
    return roots_visit(&finder->visitor, STACKS_IN_USE);
}

static size_t pointers_bytes(void) {
    return sizeof(struct pointers);
}

int pointers_find(struct pointer_search *search, uintptr_t inverse_target, uintptr_t floor) {
    *search = (struct pointer_search){
        {search_memory, pointers_bytes, floor, .most_in_place = MOST_IN_PLACE}, inverse_target};
    return scan_run(&search->scan);
}
