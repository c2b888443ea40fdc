#include "report/suppression.h"

#include "options/patterns.h"
#include "os/hash.h"
#include "report/workspace.h"
#include "stack/symbols.h"

enum { VERDICTS = 4096, WAYS = 8 };

enum verdict { NO_MATCH, MATCH, UNKNOWN };

// A hash of the patterns and one frame, with the verdict in its lowest bit. By frame and not by
// bug, because one bug may be reached by a path that is suppressed and by one that is not.
static uint64_t verdicts[VERDICTS];

struct question {
    size_t patterns;
    const struct stack *stack;
    bool is_covered;
};

static uint64_t key_of(size_t patterns, struct frame frame) {
    return hash_add(hash_add(patterns, (uintptr_t)frame.image), frame.offset) << 1;
}

// Where the key is; or else a free place for it, or one to take over.
static uint64_t *place_of(uint64_t key) {
    uint64_t *set = &verdicts[round_down((key >> 32) % VERDICTS, WAYS)];
    for (uint64_t *place = set; place < set + WAYS; place++) {
        uint64_t word = PEEK(*place);
        if (word == 0 || (word ^ key) <= MATCH) {
            return place;
        }
    }
    return &set[(key >> 1) % WAYS];
}

static enum verdict recall(size_t patterns, struct frame frame) {
    uint64_t key = key_of(patterns, frame);
    uint64_t word = PEEK(*place_of(key));
    if ((word ^ key) <= MATCH) {
        return word & MATCH;
    }
    if (frame.image != NULL && patterns_match_module(patterns, frame.image->path)) {
        POKE(*place_of(key), key | MATCH);
        return MATCH;
    }
    return frame.image != NULL && patterns_name_functions(patterns) ? UNKNOWN : NO_MATCH;
}

static void match_source(const struct source *source, void *context) {
    struct question *question = context;
    question->is_covered |=
        source->function != NULL && patterns_match_function(question->patterns, source->function);
}

static void match_functions(void *context) {
    struct question *question = context;
    for (size_t index = 0; index < question->stack->depth && !question->is_covered; index++) {
        struct frame frame = question->stack->frames[index];
        enum verdict verdict = recall(question->patterns, frame);
        question->is_covered = verdict == MATCH; // another thread may have found that meanwhile
        if (verdict == UNKNOWN) {
            symbols_visit(frame, match_source, question);
            uint64_t key = key_of(question->patterns, frame);
            POKE(*place_of(key), key | question->is_covered);
        }
    }
    symbols_release();
}

bool suppression_covers(size_t patterns, const struct stack *stack) {
    bool needs_names = false;
    for (size_t index = 0; index < stack->depth; index++) {
        enum verdict verdict = recall(patterns, stack->frames[index]);
        if (verdict == MATCH) {
            return true;
        }
        needs_names |= verdict == UNKNOWN;
    }
    struct question question = {patterns, stack, false};
    return needs_names && workspace_run(match_functions, &question) && question.is_covered;
}
