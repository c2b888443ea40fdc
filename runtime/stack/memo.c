#include "stack/memo.h"

#include "os/pages.h"

enum { MEMO_COUNT = 16384, MOST_HOPS = 12 };

static struct memo *memos;

FAST_PATH struct memo *entry_for(struct memo *table, uint64_t key) {
    return &table[key % MEMO_COUNT];
}

stack_id memo_find(uint64_t *key, uintptr_t sp, struct readable readable) {
    // Pairs with the first release in memo_keep.
    struct memo *table = __atomic_load_n(&memos, __ATOMIC_ACQUIRE);
    const uintptr_t *words = (const uintptr_t *)sp;
    size_t word_count = (readable.start + readable.bytes - sp) / sizeof *words;
    for (size_t hop = 0; hop < MOST_HOPS && table != NULL; hop++) {
        const struct memo *memo = entry_for(table, *key);
        // This and order_loads pair with the last release and order_stores in memo_keep.
        uint16_t writes = __atomic_load_n(&memo->writes, __ATOMIC_ACQUIRE);
        if (PEEK(memo->key) != *key) {
            return 0;
        }
        size_t count = PEEK(memo->count);
        size_t index = 0;
        uintptr_t word = 0;
        for (; index < count; index++) {
            clue next = PEEK(memo->clues[index]);
            if (UNLIKELY(next >> CLUE_VALUE_BITS >= word_count)) {
                return 0;
            }
            word = words[next >> CLUE_VALUE_BITS];
            if ((word ^ next) << (64 - CLUE_VALUE_BITS) != 0) {
                break;
            }
        }
        if (index == count) {
            stack_id id = PEEK(memo->id);
            order_loads();
            return writes % 2 == 0 && PEEK(memo->writes) == writes ? id : 0;
        }
        *key = hash_with(*key + index, word);
    }
    return 0;
}

void memo_keep(uint64_t key, stack_id id, const clue *clues, size_t count) {
    static bool is_being_mapped;
    if (!PEEK(is_being_mapped) && !__atomic_exchange_n(&is_being_mapped, true, __ATOMIC_RELAXED)) {
        __atomic_store_n(&memos, pages_map_hidden(MEMO_COUNT * sizeof *memos), __ATOMIC_RELEASE);
    }
    struct memo *table = __atomic_load_n(&memos, __ATOMIC_ACQUIRE);
    if (table == NULL) {
        return;
    }
    struct memo *memo = entry_for(table, key);
    uint16_t writes = PEEK(memo->writes) & (uint16_t)~1U;
    if (!__atomic_compare_exchange_n(&memo->writes, &writes, (uint16_t)(writes + 1), false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
        return;
    }
    order_stores();
    POKE(memo->key, key);
    POKE(memo->id, id);
    POKE(memo->count, (uint16_t)count);
    for (size_t index = 0; index < count; index++) {
        POKE(memo->clues[index], clues[index]);
    }
    __atomic_store_n(&memo->writes, (uint16_t)(writes + 2), __ATOMIC_RELEASE);
}
