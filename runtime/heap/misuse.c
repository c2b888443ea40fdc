#include "heap/misuse.h"

#include "heap/explain.h"

static struct violation describe(enum mistake mistake, enum severity severity, const void *pointer,
                                 struct call call) {
    return (struct violation){.mistake = mistake,
                              .severity = severity,
                              .call = call,
                              .pointer = pointer,
                              .block = explain_block(pointer, 0)};
}

void report_bad_pointer(const void *pointer, struct call call) {
    struct block block = block_at(pointer);
    enum mistake mistake = FREED_UNUSED;
    if (block.status == BLOCK_FOREIGN) {
        mistake = is_poison((uintptr_t)pointer) ? FREED_POISON : FREED_FOREIGN;
    } else if (entry_at(unit_of(pointer)) == entry_make(TAG_FREED, FREED_WITH_HEAP, 0)) {
        mistake = FREED_DESTROYED;
    } else if (block.status == BLOCK_LIVE && (const char *)pointer > block.start) {
        mistake = FREED_INTERIOR;
    } else if (block.status != BLOCK_UNUSED && block.start == pointer) {
        mistake = FREED_TWICE;
    }
    struct violation violation = describe(mistake, SEVERITY_BLOCKED, pointer, call);
    violation_report(&violation);
}

void report_block(enum mistake mistake, struct block block, struct call call) {
    enum severity severity = mistake == BROKEN_CANARY ? SEVERITY_GRAVE : SEVERITY_BLOCKED;
    struct violation violation = describe(mistake, severity, block.start, call);
    violation.block.start = block.start;
    violation.block.size = block.size;
    if (mistake == BROKEN_CANARY) { // it is this call that has seized it
        violation.block.is_freed = false;
        violation.block.freed_at = 0;
    }
    violation_report(&violation);
}

bool check_claim(struct block block, struct claim claim, struct call call) {
    static const char makers[][16] = {"", "malloc", "operator new", "operator new[]"};
    enum family family = block.marks & MARK_FAMILY;
    bool wrong_family =
        family != claim.family && family != FAMILY_ANY && claim.family != FAMILY_ANY;
    bool has_size = claim.size != SIZE_UNKNOWN || claim.is_binding;
    if (LIKELY(!wrong_family && (!has_size || claim.size == block.size))) {
        return true;
    }
    struct violation violation =
        describe(wrong_family ? WRONG_FAMILY : WRONG_SIZE,
                 claim.is_binding ? SEVERITY_BLOCKED : SEVERITY_HARMLESS, block.start, call);
    violation.claimed_size = claim.size;
    violation.made_by = makers[family];
    violation_report(&violation);
    return !claim.is_binding;
}

void report_damage(struct call call) {
    struct violation violation = describe(BROKEN_POISON, SEVERITY_GRAVE, unreported_damage, call);
    unreported_damage = NULL;
    violation_report(&violation);
}
