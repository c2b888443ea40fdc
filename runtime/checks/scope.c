#include "checks/scope.h"

#include "checks/frames.h"
#include "checks/globals.h"
#include "heap/explain.h"
#include "heap/shadow.h"

enum { MOST_LANDINGS = 256 };

// Memory that is no object cannot be marked. For its strays, this is where they point, inverted so
// that a scan sees no pointer. Once it is full, any root may be such a stray.
static uintptr_t landings[MOST_LANDINGS];
static size_t landing_count;

FAST_PATH struct object find_variable(const void *address) {
    const struct stack_array *array = frames_find(address);
    if (array != NULL) {
        return (struct object){OBJECT_LIVE, HOME_STACK, array->start, array->size};
    }
    const struct moat_global *global = globals_find(address);
    return global != NULL ? (struct object){OBJECT_LIVE, HOME_GLOBAL, global->start, global->size}
                          : (struct object){.status = OBJECT_NONE};
}

struct object object_outside_blocks(const void *address) {
    return entry_at(unit_of(address)) != TAG_FOREIGN || (uintptr_t)address < NULL_PAGE_BYTES
               ? (struct object){.status = OBJECT_FREED}
               : find_variable(address);
}

static bool is_stale(struct object object) {
    return object.status == OBJECT_LIVE && object.home == HOME_STACK && !frames_confirm(object);
}

struct object variable_at(const void *address) {
    struct object object = find_variable(address);
    return is_stale(object) ? (struct object){.status = OBJECT_NONE} : object;
}

static bool is_marked(struct object object) {
    if (object.status == OBJECT_LIVE && object.home == HOME_STACK) {
        const struct stack_array *array = frames_record_of(object);
        return array == NULL || array->is_marked;
    }
    return object.status == OBJECT_LIVE && shadow_is_marked(object.start, object.size);
}

static bool has_landing(struct object object) {
    size_t count = PEEK(landing_count);
    for (size_t index = 0; index < min_size(count, MOST_LANDINGS); index++) {
        if (object_holds(object, (const void *)~PEEK(landings[index]), 0)) {
            return true;
        }
    }
    return count > MOST_LANDINGS;
}

struct object scope_beyond(const void *root, const void *address, size_t bytes) {
    struct object own = object_at(root);
    struct object met = object_at(address);
    bool is_stray = !object_holds(own, root, 0) || is_marked(met) ||
                    (met.status == OBJECT_NONE && has_landing(own)) || is_stale(own);
    if (!is_stray) {
        return own;
    }
    return object_holds(met, address, bytes) || !is_stale(met)
               ? met
               : (struct object){.status = OBJECT_NONE};
}

// What is free in the heap now may be a block later.
static void note_landing(const void *pointer) {
    struct object met = object_at(pointer);
    bool may_matter = met.status != OBJECT_NONE || unit_of(pointer) < PEEK(address_map.unit_count);
    if (!may_matter || (uintptr_t)pointer < NULL_PAGE_BYTES ||
        has_landing(met.status == OBJECT_LIVE
                        ? met
                        : (struct object){OBJECT_LIVE, HOME_HEAP, (char *)pointer, 0})) {
        return;
    }
    size_t index = __atomic_fetch_add(&landing_count, 1, __ATOMIC_RELAXED);
    if (index < MOST_LANDINGS) {
        POKE(landings[index], ~(uintptr_t)pointer);
    }
}

bool scope_note_stray(struct object origin, const void *root, const void *pointer) {
    bool is_live = origin.status == OBJECT_LIVE;
    struct stack_array *array =
        is_live && origin.home == HOME_STACK ? frames_record_of(origin) : NULL;
    if (array != NULL) {
        array->is_marked = true;
    } else if (is_live && origin.home != HOME_STACK) {
        shadow_mark(origin.start, origin.size);
    }
    // The root may be a stray itself, or lie where an array once was.
    bool is_sure = object_holds(origin, root, 0) && !has_landing(origin) &&
                   (origin.home != HOME_STACK || frames_confirm(origin));
    if (is_sure || (origin.status == OBJECT_FREED && PEEK(landing_count) == 0)) {
        return true;
    }
    note_landing(pointer);
    return false;
}

static struct subject subject_of(struct object object, const void *address, size_t bytes) {
    if (object.status != OBJECT_LIVE) {
        return explain_block(address, bytes);
    }
    if (object.home == HOME_HEAP) {
        return explain_block(object.start, 0);
    }
    return (struct subject){object.start, object.size, .home = object.home,
                            .on_error = setting(OPTION_ON_ERROR)};
}

struct violation describe_access(struct call call, enum access access, struct object object,
                                 const void *address, size_t bytes) {
    struct subject block = subject_of(object, address, bytes);
    bool is_null = object.status != OBJECT_LIVE && (uintptr_t)address < NULL_PAGE_BYTES;
    return (struct violation){
        .mistake = block.is_freed ? FREED_MEMORY
                   : is_null      ? NULL_POINTER
                                  : OUTSIDE_BLOCK,
        .call = call,
        .pointer = address,
        .access = access,
        .accessed = bytes,
        .block = block,
    };
}
