#include "report/form.h"

#include "stack/image.h"

#include <string.h>
#include <time.h>

// glibc has two frames and _start beyond main. A `main` with more is some other function.
enum { FRAMES_BEYOND_MAIN = 3 };

struct listing {
    struct text *text;
    struct stack_form form;
    struct entry entry;
    bool is_at_main;
};

static void add_source(const struct source *source, void *context) {
    struct listing *listing = context;
    listing->entry.source = source;
    listing->form.add_entry(listing->text, &listing->entry);
    listing->entry.index++;
    listing->entry.shares_address = true;
    listing->is_at_main = source->function != NULL && strcmp(source->function, "main") == 0;
}

// Leaves out the runtime's frames at either end, unless the stack has no others. The instruction
// that faulted stays, wherever it is.
static void trim(struct stack *stack, bool keeps_first) {
    size_t end = stack->depth;
    while (end != 0 && is_in_runtime(stack->frames[end - 1])) {
        end--;
    }
    size_t first = 0;
    while (!keeps_first && first < end && is_in_runtime(stack->frames[first])) {
        first++;
    }
    stack->depth = end != 0 ? end - first : stack->depth;
    memmove(stack->frames, stack->frames + first, stack->depth * sizeof *stack->frames);
}

// Stops short of `limit`.
static void add_stack(struct listing listing, const struct stack *stack, size_t limit) {
    struct text *text = listing.text;
    size_t start = text->length;
    for (size_t index = 0; index < stack->depth; index++) {
        size_t before = text->length;
        listing.entry.frame = stack->frames[index];
        listing.entry.shares_address = false;
        symbols_visit(listing.entry.frame, add_source, &listing);
        if (text->length >= limit) {
            text_cut(text, before);
            break;
        }
        if (listing.is_at_main && stack->depth - (index + 1) <= FRAMES_BEYOND_MAIN) {
            break;
        }
    }
    text_add(text, text->length != start ? listing.form.end : "");
}

static void recall_holder(struct stack *stack, const struct holder *holder) {
    stack_recall(stack, holder->allocated_at);
    uintptr_t address = (uintptr_t)holder->address;
    struct loaded_image *loaded = holder->place == MOAT_IN_GLOBAL ? image_around(address) : NULL;
    if (loaded != NULL) {
        *stack = (struct stack){1, {{image_with_path(loaded), address - loaded->base}}};
    }
}

void add_lone_stack(struct text *text, stack_id id, struct stack_form form) {
    struct stack stack;
    stack_recall(&stack, id);
    trim(&stack, false);
    add_stack((struct listing){text, form, {.role = ROLE_STACK}, false}, &stack,
              text->capacity - 2);
}

void add_stacks(struct text *text, const struct report *report, struct stack_form form,
                size_t reserve) {
    struct stack stacks[ROLE_COUNT] = {[ROLE_STACK] = report->stack};
    stack_recall(&stacks[ROLE_ALLOCATED], report->violation.block.allocated_at);
    stack_recall(&stacks[ROLE_FREED], report->violation.block.freed_at);
    recall_holder(&stacks[ROLE_HOLDER], &report->violation.block.holder);
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        if (role == ROLE_HOLDER && report->violation.block.holder.address != NULL) {
            form.add_holder(text, report);
        }
        size_t sharers = 1;
        for (enum role later = role + 1; later < ROLE_COUNT; later++) {
            sharers += stacks[later].depth != 0;
        }
        size_t share = excess_over(text->capacity, text->length + reserve) / sharers;
        trim(&stacks[role], role == ROLE_STACK && report->violation.call.function == NULL);
        add_stack((struct listing){text, form, {.role = role}, false}, &stacks[role],
                  text->length + share);
    }
}

static size_t days_in_year(size_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 366 : 365;
}

static size_t days_in_month(size_t year, size_t month) {
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month] + (month == 1 ? days_in_year(year) - 365 : 0);
}

static void add_part(struct text *text, size_t number, size_t width, char after) {
    text_add_digits(text, number, 10, width);
    text_add_byte(text, after);
}

// gmtime_r takes a lock, and may read the time zone with malloc.
void add_time(struct text *text) {
    enum { DAY = 24 * 60 * 60 };
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    size_t seconds = now.tv_sec > 0 ? (size_t)now.tv_sec : 0;
    size_t day = seconds / DAY;
    size_t year = 1970;
    size_t month = 0;
    while (day >= days_in_year(year)) {
        day -= days_in_year(year++);
    }
    while (day >= days_in_month(year, month)) {
        day -= days_in_month(year, month++);
    }
    add_part(text, year, 4, '-');
    add_part(text, month + 1, 2, '-');
    add_part(text, day + 1, 2, 'T');
    add_part(text, seconds % DAY / 3600, 2, ':');
    add_part(text, seconds / 60 % 60, 2, ':');
    add_part(text, seconds % 60, 2, '.');
    add_part(text, (size_t)now.tv_nsec / 1000000, 3, 'Z');
}
