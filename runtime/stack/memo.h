// Remembers recent walks, for when every allocation has its stack recorded.
//
// A walk is decided by where it starts and by a few words of the stack: the return addresses, and
// the frame pointers that it follows. Comparing those needs no table, and no load waits for
// another. The stacks that start alike form a tree: at the first word that differs, that word leads
// to the next entry to try. Entries share a table of fixed size, so each may be replaced at any
// time.
#pragma once

#include "stack/readable.h"
#include "stack/store.h"
#include "stack/table.h"

enum { MEMO_CLUES = 70, CLUE_VALUE_BITS = 48 };

// A word that decided a walk: its distance in words from the start, above the word's low bits.
typedef uint64_t clue;

struct memo {
    uint64_t key;
    stack_id id;
    uint16_t count;
    uint16_t writes; // odd while it is being written
    clue clues[MEMO_CLUES];
};

// `*key` comes in as a hash of all else that the walk depends on. On a miss, which gives 0, it goes
// out as the key to keep the result under.
stack_id memo_find(uint64_t *key, uintptr_t sp, struct readable readable);
void memo_keep(uint64_t key, stack_id id, const clue *clues, size_t count);
