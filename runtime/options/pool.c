#include "options/pool.h"

#include <string.h>
#include <sys/mman.h>

enum { MOST_VALUES = 1024 };

static char *pool; // mapped at its first use, which most processes never come to
static size_t used_bytes;
static uint16_t places[MOST_VALUES]; // 0 until the value is complete
static size_t used_places;

_Static_assert(POOL_BYTES - 1 <= UINT16_MAX, "a place fits in 16 bits");

void add_unescaped(struct text *text, struct slice typed) {
    for (size_t index = 0; index < typed.length; index++) {
        if (typed.bytes[index] != '\\' || index + 1 == typed.length ||
            typed.bytes[index + 1] != ',') {
            text_add_byte(text, typed.bytes[index]);
        }
    }
}

static size_t find(const char *value) {
    for (size_t index = 0; index < min_size(PEEK(used_places), MOST_VALUES); index++) {
        // Pairs with the release in add.
        size_t place = __atomic_load_n(&places[index], __ATOMIC_ACQUIRE);
        if (place != 0 && strcmp(pool_at(place), value) == 0) {
            return place;
        }
    }
    return 0;
}

static bool open_pool(void) {
    if (PEEK(pool) != NULL) {
        return true;
    }
    char *none = NULL;
    char *fresh =
        mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh != MAP_FAILED && !__atomic_compare_exchange_n(&pool, &none, fresh, false,
                                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        munmap(fresh, POOL_BYTES);
    }
    return PEEK(pool) != NULL;
}

static size_t add(const struct text *text) {
    size_t index = __atomic_fetch_add(&used_places, 1, __ATOMIC_RELAXED);
    size_t place = 1 + __atomic_fetch_add(&used_bytes, text->length + 1, __ATOMIC_RELAXED);
    if (index >= MOST_VALUES || place + text->length >= POOL_BYTES) {
        return 0;
    }
    memcpy(PEEK(pool) + place, text->bytes, text->length);
    __atomic_store_n(&places[index], (uint16_t)place, __ATOMIC_RELEASE);
    return place;
}

const char *pool_keep(const struct text *text, size_t *place) {
    if (!open_pool()) {
        return "there is no memory to keep it";
    }
    size_t found = find(text->bytes);
    found = found != 0 ? found : add(text);
    if (found == 0) {
        return "a process can use 1024 different paths and lists of patterns, 64 KiB in all";
    }
    *place = found;
    return NULL;
}

const char *pool_at(size_t place) {
    return place != 0 ? PEEK(pool) + place : "";
}
