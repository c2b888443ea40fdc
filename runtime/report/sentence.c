// The words for each mistake.
#include "report/report.h"

enum kind kind_of(enum mistake mistake) {
    switch (mistake) {
    case FREED_TWICE:
        return KIND_DOUBLE_FREE;
    case FREED_INTERIOR:
    case FREED_UNUSED:
    case FREED_FOREIGN:
    case FREED_DESTROYED:
    case FREED_PROTECTED:
        return KIND_INVALID_FREE;
    case WRONG_SIZE:
    case WRONG_FAMILY:
        return KIND_SIZE_MISMATCH;
    case BROKEN_CANARY:
    case BROKEN_POISON:
    case BROKEN_RECORDS:
        return KIND_CORRUPTION;
    case OUTSIDE_BLOCK:
    case PAST_COMPILED_SIZE:
        return KIND_OVERFLOW;
    case FREED_POISON:
    case FREED_MEMORY:
        return KIND_USE_AFTER_FREE;
    case NULL_POINTER:
        return KIND_NULL_POINTER;
    case OTHER_FAULT:
        break;
    }
    return KIND_FAULT;
}

const char *name_of_kind(enum kind kind) {
    static const char names[KIND_COUNT][16] = {
        [KIND_OVERFLOW] = "overflow",           [KIND_USE_AFTER_FREE] = "use-after-free",
        [KIND_DOUBLE_FREE] = "double-free",     [KIND_INVALID_FREE] = "invalid-free",
        [KIND_SIZE_MISMATCH] = "size-mismatch", [KIND_NULL_POINTER] = "null-pointer",
        [KIND_CORRUPTION] = "corruption",       [KIND_FAULT] = "fault",
    };
    return names[kind];
}

const char *kind_name(enum mistake mistake) {
    return mistake == NO_MISTAKE ? "test" : name_of_kind(kind_of(mistake));
}

const char *action_name(moat_action action) {
    static const char names[][10] = {
        [MOAT_BLOCKED] = "blocked", [MOAT_ABORTED] = "aborted", [MOAT_CONTINUED] = "continued"};
    return names[action];
}

const char *access_name(enum access access) {
    static const char names[][6] = {[ACCESS_READ] = "read", [ACCESS_WRITE] = "write"};
    return access != ACCESS_NONE ? names[access] : NULL;
}

static void add_between(struct text *text, const char *before, size_t number, const char *after) {
    text_add(text, before);
    text_add_number(text, number);
    text_add(text, after);
}

static void add_bytes(struct text *text, const char *before, size_t count) {
    add_between(text, before, count, count == 1 ? " byte" : " bytes");
}

static void add_heap(struct text *text, const struct subject *block) {
    if (block->heap[0] != '\0') {
        text_add(text, " in heap '");
        text_add_name(text, block->heap, HEAP_NAME_BYTES);
        text_add(text, "'");
    }
}

// The unit is left out where the sentence has named it already.
static void add_block(struct text *text, const struct subject *block, bool with_unit) {
    static const char names[][17] = {
        [HOME_HEAP] = "a block", [HOME_STACK] = "a stack variable", [HOME_GLOBAL] = "a global"};
    text_add(text, block->is_freed ? "a freed block" : names[block->home]);
    if (block->size != SIZE_UNKNOWN && with_unit) {
        add_bytes(text, " of ", block->size);
    } else if (block->size != SIZE_UNKNOWN) {
        add_between(text, " of ", block->size, "");
    }
    add_heap(text, block);
}

static size_t offset_in_block(const struct violation *violation) {
    return (uintptr_t)violation->pointer - (uintptr_t)violation->block.start;
}

static void add_excess(struct text *text, const struct violation *violation, size_t room) {
    if (violation->accessed > room) {
        add_between(text, violation->is_at_least ? " (at least " : " (", violation->accessed - room,
                    " too many)");
    }
}

static void add_place_in_block(struct text *text, const struct violation *violation,
                               const char *preposition) {
    const struct subject *block = &violation->block;
    size_t offset = offset_in_block(violation);
    bool is_before = (uintptr_t)violation->pointer < (uintptr_t)block->start;
    bool is_after = !is_before && offset > block->size;
    if (is_before) {
        add_bytes(text, ", starting ", -offset);
        text_add(text, " before ");
    } else if (violation->accessed == 0 && !block->is_freed) {
        text_add(text, " past the end of ");
    } else if (offset != 0) {
        add_between(text, " at offset ", offset, is_after ? ", past the end of " : " in ");
    } else {
        text_add(text, preposition);
    }
    add_block(text, block, violation->accessed == 0);
    if (!is_before && !is_after && !block->is_freed && block->size != SIZE_UNKNOWN) {
        add_excess(text, violation, block->size - offset);
    }
}

static void add_access(struct text *text, const struct violation *violation) {
    const char *preposition = violation->access == ACCESS_READ ? " from " : " to ";
    text_add(text, violation->call.function != NULL ? "()" : "the program");
    text_add(text, violation->access == ACCESS_READ ? " would read" : " would write");
    if (violation->accessed != 0) {
        add_bytes(text, violation->is_at_least ? " at least " : " ", violation->accessed);
    }
    if (violation->mistake == PAST_COMPILED_SIZE) {
        text_add(text, violation->accessed != 0 ? preposition : " past the end of ");
        add_between(text, "an object of ", violation->claimed_size, "");
        add_excess(text, violation, violation->claimed_size);
        text_add(text, ", as the compiler sized it");
    } else if (violation->mistake == NULL_POINTER) {
        text_add(text, preposition);
        text_add(text, "NULL");
        if (violation->pointer != NULL) {
            add_between(text, " + ", (uintptr_t)violation->pointer, "");
        }
    } else if (violation->block.start != NULL) {
        add_place_in_block(text, violation, preposition);
    } else {
        text_add(text, preposition);
        text_add_address(text, (uintptr_t)violation->pointer);
        text_add(text, violation->mistake == FREED_MEMORY ? ", which is freed memory"
                                                          : ", which is in no live block");
        add_heap(text, &violation->block);
    }
}

static void add_release(struct text *text, const struct violation *violation) {
    const struct subject *block = &violation->block;
    text_add(text, "() was given ");
    text_add_address(text, (uintptr_t)violation->pointer);
    text_add(text, ", ");
    switch (violation->mistake) {
    case FREED_TWICE:
        text_add(text, "which is already free");
        add_heap(text, block);
        break;
    case FREED_INTERIOR:
        add_between(text, "at offset ", offset_in_block(violation), " in ");
        add_block(text, block, true);
        break;
    case FREED_UNUSED:
        text_add(text, "which is in the heap but in no live block");
        break;
    case FREED_POISON:
        text_add(text, "a poisoned pointer: it was read from a freed block");
        break;
    case FREED_DESTROYED:
        text_add(text, "which is in a heap that was destroyed");
        break;
    case FREED_PROTECTED:
        add_block(text, block, true);
        text_add(text, ", while that heap is protected");
        break;
    case WRONG_SIZE:
        add_block(text, block, true);
        add_between(text, ", with a size of ", violation->claimed_size, "");
        break;
    case WRONG_FAMILY:
        add_block(text, block, true);
        text_add(text, " that came from ");
        text_add(text, violation->made_by);
        break;
    default:
        text_add(text, "which is not in the heap");
    }
}

static void add_damage(struct text *text, const struct violation *violation) {
    text_add(text, "() found that ");
    text_add_address(text, (uintptr_t)violation->pointer);
    text_add(text, ", ");
    if (violation->mistake == BROKEN_RECORDS) {
        text_add(text, "a slab, has records that disagree");
    } else if (violation->mistake == BROKEN_CANARY) {
        add_block(text, &violation->block, true);
        text_add(text, ", was written past its end (its canary is broken)");
    } else {
        text_add(text, offset_in_block(violation) != 0 ? "in " : "");
        add_block(text, &violation->block, true);
        text_add(text, ", was written after it was freed (its poison is broken)");
    }
}

void add_sentence(struct text *text, const struct violation *violation) {
    if (violation->fault != NULL) {
        text_add_name(text, violation->fault->explanation, SENTENCE_BYTES - 8);
        return;
    }
    text_add(text, violation->call.function ?: "");
    if (violation->mistake >= OUTSIDE_BLOCK) {
        add_access(text, violation);
        text_add(text, violation->is_endless ? ", and seems to loop for ever" : "");
    } else if (violation->mistake >= BROKEN_CANARY) {
        add_damage(text, violation);
    } else {
        add_release(text, violation);
    }
}
