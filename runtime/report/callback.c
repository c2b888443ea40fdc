#include "report/callback.h"

#include "os/modules.h"
#include "os/pages.h"

// Where a stack cannot be unwound, a callback that violates is entered this often at most.
enum { MOST_NESTED = 3, REGISTRATIONS = 16 };

// Used in turn, so that a reader gets a function and its own context without a lock.
static struct registration {
    moat_callback *function;
    void *context;
} registrations[REGISTRATIONS];
static struct registration *current;

// A flag would stay set after a longjmp. So this only says where to look for proof.
static THREAD_LOCAL struct visit {
    const volatile uintptr_t *mark; // a word in the caller's frame that holds its own address
    uint32_t depth;
    uint32_t call_offset; // of the frame that made the violation
} visit;
static const void *return_from_callback;

void violation_set_callback(moat_callback *callback, void *context) {
    static size_t count;
    struct registration *next =
        &registrations[__atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) % REGISTRATIONS];
    POKE(next->function, callback);
    POKE(next->context, context);
    // Pairs with the acquire in callback_ask.
    __atomic_store_n(&current, next, __ATOMIC_RELEASE);
}

// A stack that starts at a return address has callers only if that address is on this thread's.
static SLOW_PATH bool is_inside_callback(void) {
    struct stack stack;
    stack_capture(&stack, PEEK(return_from_callback));
    return stack.depth > 1;
}

static uint32_t offset_of_call(struct call call) {
    const struct link_map *module = module_around(call.return_address);
    return (uint32_t)((uintptr_t)call.return_address - 1 - (module != NULL ? module->l_addr : 0));
}

// A fault is judged on a stack of its own, so only the one that it interrupted can tell.
static bool has_interrupted_callback(const struct stack *stack) {
    for (size_t index = 1; index < stack->depth; index++) {
        if ((uint32_t)stack->frames[index].offset == visit.call_offset) {
            return true;
        }
    }
    return false;
}

static bool is_nested(const struct report *report) {
    return visit.mark != NULL &&
           (is_inside_callback() ||
            (report->violation.fault != NULL && has_interrupted_callback(&report->stack)));
}

static bool is_intact_above(const volatile uintptr_t *mark, const volatile void *here) {
    return (uintptr_t)mark > (uintptr_t)here && page_is_readable((const void *)mark) &&
           *mark == (uintptr_t)mark;
}

static SLOW_PATH moat_action invoke(moat_callback *function, void *context,
                                    const struct report *report) {
    const struct violation *violation = &report->violation;
    const struct subject *block = &violation->block;
    moat_violation shown = {
        .kind = kind_name(violation->mistake),
        .function = violation->call.function,
        .access = access_name(violation->access),
        .address = violation->pointer,
        .accessed = violation->accessed,
        .block = block->start,
        .block_size = block->size != SIZE_UNKNOWN ? block->size : 0,
        .heap = block->heap[0] != '\0' ? block->heap : NULL,
        .caller = violation->call.return_address,
        .signal = violation->fault != NULL ? violation->fault->signal : 0,
        .action = report->action,
        .id = report->id,
        .count = report->count,
    };
    POKE(return_from_callback, __builtin_return_address(0));
    moat_action chosen = function(&shown, context);
    return (unsigned)chosen <= MOAT_CONTINUED ? chosen : report->action;
}

moat_action callback_ask(const struct report *report) {
    struct registration *registration = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    moat_callback *function = registration != NULL ? PEEK(registration->function) : NULL;
    if (function == NULL || is_nested(report)) {
        return report->action;
    }
    volatile uintptr_t mark = (uintptr_t)&mark;
    struct visit outer = is_intact_above(visit.mark, &mark) ? visit : (struct visit){0};
    if (outer.depth == MOST_NESTED) {
        return report->action;
    }
    visit = (struct visit){&mark, outer.depth + 1, offset_of_call(report->violation.call)};
    moat_action chosen = invoke(function, PEEK(registration->context), report);
    visit = outer;
    return chosen;
}
