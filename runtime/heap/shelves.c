#include "heap/shelves.h"

#include "heap/slab_pages.h"

static size_t lent_count(const struct slab *slab) {
    return (size_t)(slab->count - slab->available);
}

static size_t bytes_of(const struct slab *slab, size_t slots) {
    return slots * size_classes[slab->class].slot_size;
}

static enum fullness fullness_of(const struct slab *slab) {
    size_t thirds = 3 * (size_t)slab->available;
    return thirds == 0                        ? CLOSED
           : thirds < slab->count             ? NEARLY_FULL
           : thirds < 2 * (size_t)slab->count ? HALF_FULL
                                              : NEARLY_EMPTY;
}

static void file_as(struct shelves *shelves, struct slab *slab, enum fullness fullness) {
    if (fullness == slab->fullness) {
        return;
    }
    struct shelf *shelf = &shelves->of[slab->class];
    if (slab->fullness != CLOSED) {
        list_remove(&shelf->open[slab->fullness], &slab->link);
    }
    if (fullness != CLOSED) {
        list_append(&shelf->open[fullness], &slab->link);
    }
    POKE(shelf->open_count, shelf->open_count + (fullness != CLOSED) - (slab->fullness != CLOSED));
    slab->fullness = (uint8_t)fullness;
}

// A due slab's resident bytes must not change.
static void set_due(struct shelves *shelves, struct slab *slab, bool is_due) {
    if (is_due == slab->is_due) {
        return;
    }
    size_t bytes = slab_resident_bytes(slab);
    (is_due ? list_append : list_remove)(&shelves->due, &slab->due_link);
    POKE(shelves->due_bytes, is_due ? shelves->due_bytes + bytes : shelves->due_bytes - bytes);
    slab->is_due = is_due;
    slab->is_called_up = false;
}

void shelves_add(struct shelves *shelves, struct slab *slab) {
    slab->fullness = CLOSED;
    file_as(shelves, slab, fullness_of(slab));
    POKE(shelves->of[slab->class].units, shelves->of[slab->class].units + slab->units);
    shelves->units += slab->units;
    shelves->lent_bytes += bytes_of(slab, lent_count(slab));
}

void shelves_remove(struct shelves *shelves, struct slab *slab) {
    set_due(shelves, slab, false);
    file_as(shelves, slab, CLOSED);
    POKE(shelves->of[slab->class].units, shelves->of[slab->class].units - slab->units);
    shelves->units -= slab->units;
    shelves->lent_bytes -= bytes_of(slab, lent_count(slab));
}

struct slab *shelves_next(const struct shelves *shelves, size_t class) {
    const struct list *open = shelves->of[class].open;
    return (struct slab *)(open[NEARLY_FULL].first ?: open[HALF_FULL].first ?: open[NEARLY_EMPTY].first);
}

static size_t take_from(struct shelves *shelves, struct slab *slab, struct slot *slots,
                        size_t wanted, uint64_t *placement) {
    size_t taken = slab_take(slab, slots, wanted, placement);
    if (slab->absent_count != 0 || 2 * lent_count(slab) > slab->most_lent) {
        set_due(shelves, slab, false);
    }
    if (slab->absent_count != 0) {
        shelves->retaken_bytes += slab_pages_note_taken(slab, slots, taken);
    }
    slab->has_filled |= slab->available == 0;
    slab->is_stirred = true;
    slab->most_lent = (uint16_t)max_size(slab->most_lent, lent_count(slab));
    shelves->lent_bytes += bytes_of(slab, taken);
    file_as(shelves, slab, fullness_of(slab));
    return taken;
}

size_t shelves_take(struct shelves *shelves, size_t class, struct slot *slots, size_t wanted,
                    uint64_t *placement) {
    size_t taken = 0;
    while (taken < wanted && shelves->of[class].open_count != 0) {
        struct slab *slab = shelves_next(shelves, class);
        taken += take_from(shelves, slab, slots + taken, wanted - taken, placement);
    }
    return taken;
}

size_t shelves_give(struct shelves *shelves, struct slab *slab, const struct slot *slots,
                    size_t count) {
    size_t before = slab->available;
    size_t done = slab_give(slab, slots, count);
    shelves->lent_bytes -= bytes_of(slab, slab->available - before);
    slab->is_stirred = true;
    file_as(shelves, slab, fullness_of(slab));
    if (2 * lent_count(slab) <= slab->most_lent) {
        set_due(shelves, slab, true);
    }
    return done;
}

static void call_up(struct shelves *shelves, struct slab *slab, enum call_up whom) {
    if (whom == CALL_UP_IDLE && slab->is_stirred) {
        slab->is_stirred = false;
    } else if (!slab->trimmed && (!slab->spared || whom == CALL_UP_THOROUGHLY)) {
        set_due(shelves, slab, true);
        slab->is_called_up |= whom == CALL_UP_THOROUGHLY;
    }
}

void shelves_call_up(struct shelves *shelves, enum call_up whom) {
    for (size_t class = 1; class < CLASS_COUNT; class ++) {
        for (enum fullness fullness = 0; fullness < FULLNESS_COUNT; fullness++) {
            for (struct link *link = shelves->of[class].open[fullness].first; link != NULL;
                 link = link->next) {
                call_up(shelves, (struct slab *)link, whom);
            }
        }
    }
}

void shelves_trim_next(struct shelves *shelves) {
    struct slab *slab = (void *)((char *)shelves->due.first - offsetof(struct slab, due_link));
    bool thorough = slab->is_called_up;
    set_due(shelves, slab, false);
    slab->most_lent = (uint16_t)lent_count(slab);
    shelves->purged_bytes += slab_trim(slab, thorough);
}
