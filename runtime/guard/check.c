#include "guard/check.h"

#include "checks/scope.h"
#include "heap/lookup.h"
#include "heap/shadow.h"

const bool guard_is_linked = true; // see os/linkage.h

static SLOW_PATH size_t variable_room(const void *pointer) {
    struct object object = variable_at(pointer);
    return object.status == OBJECT_LIVE
               ? excess_over(object.size, (size_t)((const char *)pointer - object.start))
               : UNLIMITED;
}

size_t heap_room_for(const void *pointer) {
    if (bounds_cover(unit_of(pointer))) {
        return room_at(pointer);
    }
    return has_shadow() && setting(OPTION_CHECK_LIBC) ? variable_room(pointer) : UNLIMITED;
}

size_t room_for(const void *pointer) {
    if (UNLIKELY((uintptr_t)pointer < NULL_PAGE_BYTES)) {
        return setting(OPTION_CHECK_LIBC) ? 0 : UNLIMITED;
    }
    return heap_room_for(pointer);
}

static struct violation describe(struct call call, enum use use, const void *pointer,
                                 size_t bytes) {
    enum access access = use == USE_WRITE || use == USE_RECEIVE ? ACCESS_WRITE : ACCESS_READ;
    struct violation violation =
        describe_access(call, access, variable_at(pointer), pointer, bytes);
    bool needs_lost_data = use == USE_READ && violation.mistake != OUTSIDE_BLOCK;
    violation.severity = needs_lost_data ? SEVERITY_GRAVE : SEVERITY_BLOCKED;
    return violation;
}

void report_overreach(struct call call, enum use use, const void *pointer, size_t bytes) {
    struct violation violation = describe(call, use, pointer, bytes);
    violation_report(&violation);
}

void report_runaway(struct call call, enum use use, const void *pointer, size_t bytes) {
    struct violation violation = describe(call, use, pointer, bytes);
    violation.is_at_least = true;
    violation_report(&violation);
}

void report_fortified(struct call call, enum use use, const void *pointer, size_t bytes,
                      size_t known) {
    struct violation violation = describe(call, use, pointer, bytes);
    violation.mistake = PAST_COMPILED_SIZE;
    violation.severity = SEVERITY_GRAVE;
    violation.claimed_size = known;
    violation_report(&violation);
}
