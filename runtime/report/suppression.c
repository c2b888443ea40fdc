#include "report/suppression.h"

#include "options/patterns.h"
#include "os/hash.h"
#include "report/workspace.h"
#include "stack/symbols.h"

enum { VERDICTS = 2048, WAYS = 4 };

// A hash of the patterns and the whole stack, with the verdict in its lowest bit. One bug may be
// reached by a path that is suppressed and by one that is not.
static uint64_t verdicts[VERDICTS];

struct question {
    size_t patterns;
    const struct stack *stack;
    bool is_covered;
};

static void match_source(const struct source *source, void *context) {
    struct question *question = context;
    question->is_covered |=
        source->function != NULL && patterns_match_function(question->patterns, source->function);
}

static void match_functions(void *context) {
    struct question *question = context;
    for (size_t index = 0; index < question->stack->depth && !question->is_covered; index++) {
        symbols_visit(question->stack->frames[index], match_source, question);
    }
    symbols_release();
}

static bool match_modules(size_t patterns, const struct stack *stack) {
    for (size_t index = 0; index < stack->depth; index++) {
        const struct image *image = stack->frames[index].image;
        if (image != NULL && patterns_match_module(patterns, image->path)) {
            return true;
        }
    }
    return false;
}

static uint64_t key_of(size_t patterns, const struct stack *stack) {
    uint64_t hash = patterns;
    for (size_t index = 0; index < stack->depth; index++) {
        hash = hash_add(hash, (uintptr_t)stack->frames[index].image);
        hash = hash_add(hash, stack->frames[index].offset);
    }
    return hash << 1;
}

bool suppression_covers(size_t patterns, const struct stack *stack) {
    uint64_t key = key_of(patterns, stack);
    uint64_t *set = &verdicts[round_down((key >> 32) % VERDICTS, WAYS)];
    size_t way = (key >> 1) % WAYS;
    for (size_t index = 0; index < WAYS; index++) {
        uint64_t verdict = PEEK(set[index]);
        if ((verdict ^ key) <= 1) {
            return verdict & 1;
        }
        way = verdict == 0 ? index : way;
    }
    struct question question = {patterns, stack, match_modules(patterns, stack)};
    if (question.is_covered || workspace_run(match_functions, &question)) {
        POKE(set[way], key | question.is_covered);
    }
    return question.is_covered;
}
