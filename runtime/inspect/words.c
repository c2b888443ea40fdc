#include "inspect/words.h"

#include "os/residency.h"

enum {
    BATCH_PAGES = 128,
    FEWEST_PAGES_TO_ASK_ABOUT = 16, // asking costs as much as reading a few
};

// Sets the low bit for each page that may have been written. False if any may have been.
static bool find_written(const struct scan *scan, uintptr_t first, size_t count, bool is_shared,
                         uint8_t *contents) {
    if (!is_shared && scan->pagemap >= 0) {
        return residency_find_written(scan->pagemap, (void *)first, count * page_size, contents);
    }
    return (is_shared || !scan->may_be_swapped) &&
           residency_find((void *)first, count * page_size, contents);
}

static void visit_pages(struct word_visitor *visitor, struct stretch whole, uintptr_t page,
                        uintptr_t end) {
    uintptr_t from = round_up(max_size(page, whole.start), sizeof(word));
    uintptr_t to = round_down(min_size(end, whole.end), sizeof(word));
    if (from < to) {
        visitor->visit(visitor, (const word *)from, (const word *)to);
    }
}

static void visit_readable(struct word_visitor *visitor, struct stretch whole, uintptr_t page,
                           uintptr_t end) {
    if (end - page > page_size && pages_are_readable((const void *)page, end - page)) {
        visit_pages(visitor, whole, page, end);
        return;
    }
    for (; page < end; page += page_size) {
        // The kernel checks tags when it is asked in the first way.
        if (page_is_readable((const void *)page) ||
            (tags_are_on() && visitor->place == MOAT_IN_BLOCK &&
             pages_are_readable((const void *)page, page_size))) {
            visit_pages(visitor, whole, page, page + page_size);
        }
    }
}

void words_visit(struct word_visitor *visitor, struct stretch stretch, bool is_shared) {
    bool asks = visitor->place != MOAT_IN_BLOCK ||
                stretch.end - stretch.start >= FEWEST_PAGES_TO_ASK_ABOUT * page_size;
    for (uintptr_t page = round_down(stretch.start, page_size); page < stretch.end;) {
        uint8_t contents[BATCH_PAGES];
        size_t count = min_size((round_up(stretch.end, page_size) - page) / page_size, BATCH_PAGES);
        bool is_known = asks && find_written(visitor->scan, page, count, is_shared, contents);
        for (size_t index = 0; index < count; index++) {
            size_t first = index;
            while (index < count && (!is_known || contents[index] & 1)) {
                index++;
            }
            visit_readable(visitor, stretch, page + first * page_size, page + index * page_size);
        }
        page += count * page_size;
    }
}
