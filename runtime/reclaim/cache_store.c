#include "reclaim/cache_store.h"

#include "os/bytes.h"
#include "os/random.h"
#include "reclaim/owned.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

enum { DROPS_IN_A_BATCH = 64 }; // so that a pin never waits long for the lock

_Static_assert(sizeof(struct entry) + 2 * sizeof(void *) <= MOAT_CACHE_ENTRY_OVERHEAD,
               "the overhead covers an entry and its buckets");

// What is to be freed once the lock has been released. By then the store itself may be gone.
struct leavings {
    struct disposal disposal;
    struct item *entries;
    void *segments; // each starts with a pointer to the next
    size_t bytes;
};

void store_start(struct store *store, const moat_cache_options *options) {
    *store = (struct store){
        .budget = min_size(options->budget, PTRDIFF_MAX), // so that no sum overflows
        .idle = duration_of(options->idle_ms),
        .lifetime = duration_of(options->lifetime_ms),
        .secret = {random_secret(), random_secret()},
        .disposal = {options->dispose, options->context},
    };
    table_start(&store->table);
}

static struct leavings enter(struct store *store) {
    lock_acquire(&store->lock);
    return (struct leavings){.disposal = store->disposal};
}

static void dispose_of(void *value, struct disposal disposal) {
    if (disposal.dispose == NULL) {
        free(value);
        return;
    }
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    disposal.dispose(value, disposal.context);
    pthread_setcancelstate(cancel_state, NULL);
}

static void leave(struct store *store, struct leavings *leavings) {
    lock_release(&store->lock);
    while (leavings->segments != NULL) {
        void *segment = leavings->segments;
        leavings->segments = *(void **)segment;
        owned_free(segment);
    }
    while (leavings->entries != NULL) {
        struct entry *entry = OWNER_OF(leavings->entries, struct entry, item);
        leavings->entries = entry->item.next;
        dispose_of(entry->shown.value, leavings->disposal);
        owned_free(entry);
    }
}

static uint64_t time_for(const struct store *store) {
    return store->idle != NEVER || store->lifetime != NEVER ? expiry_now() : 0;
}

static size_t charge_of(const struct entry *entry) {
    return entry->shown.size + entry->key_size + MOAT_CACHE_ENTRY_OVERHEAD;
}

static void discard(struct store *store, struct entry *entry, struct leavings *leavings) {
    store->stats.bytes -= charge_of(entry);
    leavings->bytes += charge_of(entry);
    entry->item.next = leavings->entries;
    leavings->entries = &entry->item;
}

static void unlist(struct store *store, struct entry *entry, struct leavings *leavings) {
    entry->is_listed = false;
    table_remove(&store->table, &entry->item);
    queue_leave(&store->by_age, &entry->age);
    if (entry->pins == 0) {
        queue_leave(&store->by_use, &entry->use);
        discard(store, entry, leavings);
    }
    for (void *spare = NULL; (spare = table_take_spare_segment(&store->table)) != NULL;) {
        *(void **)spare = leavings->segments;
        leavings->segments = spare;
    }
}

// Unlists the first entry that `dropping` takes, if there is one.
static bool drop_one(struct store *store, enum dropping dropping, uint64_t now,
                     struct leavings *leavings) {
    uint64_t due_by = dropping == DROP_DUE ? now : NEVER;
    struct entry *entry = NULL;
    if (dropping != DROP_UNPINNED && store->by_age.count != 0 &&
        queue_deadline(&store->by_age) <= due_by) {
        entry = OWNER_OF(queue_first(&store->by_age), struct entry, age);
    } else if (store->by_use.count != 0 && queue_deadline(&store->by_use) <= due_by) {
        entry = OWNER_OF(queue_first(&store->by_use), struct entry, use);
    } else {
        return false;
    }
    store->stats.expirations += dropping == DROP_DUE;
    store->stats.evictions += dropping == DROP_UNPINNED;
    unlist(store, entry, leavings);
    return true;
}

// Not with memcmp, whose guard may call the program.
static bool has_key(const struct entry *entry, struct key key) {
    if (entry->key_size != key.size) {
        return false;
    }
    unsigned char difference = 0;
    for (size_t index = 0; index < key.size; index++) {
        difference |= entry->key[index] ^ ((const unsigned char *)key.bytes)[index];
    }
    return difference == 0;
}

// An entry that is due is not found, whether or not expiry has run.
static struct entry *find(struct store *store, struct key key, uint64_t hash, uint64_t now,
                          struct leavings *leavings) {
    for (struct item *item = table_chain(&store->table, hash); item != NULL; item = item->next) {
        struct entry *entry = OWNER_OF(item, struct entry, item);
        if (item->hash != hash || !has_key(entry, key)) {
            continue;
        }
        if (entry->age.deadline > now && (entry->pins != 0 || entry->use.deadline > now)) {
            return entry;
        }
        store->stats.expirations++;
        unlist(store, entry, leavings);
        break;
    }
    return NULL;
}

static void add_pin(struct store *store, struct entry *entry) {
    if (entry->pins++ == 0) {
        queue_leave(&store->by_use, &entry->use);
        store->stats.pinned_bytes += charge_of(entry);
    }
}

static struct entry *make_entry(struct store *store, struct key key, uint64_t hash,
                                moat_cache_entry given) {
    struct entry *entry = owned_allocate(sizeof *entry + key.size);
    if (entry != NULL) {
        *entry = (struct entry){given, {.hash = hash}, store, .key_size = key.size};
        if (key.size != 0) {
            bytes_copy(entry->key, key.bytes, key.size);
        }
    }
    return entry;
}

// Nothing is evicted for an entry that will not fit.
static int list(struct store *store, struct entry *entry, uint64_t now, struct leavings *leavings) {
    size_t room = store->budget - charge_of(entry);
    if (store->stats.pinned_bytes > room) {
        return ENOSPC;
    }
    while (store->stats.bytes > room) {
        if (!drop_one(store, DROP_DUE, now, leavings)) {
            drop_one(store, DROP_UNPINNED, now, leavings);
        }
    }
    entry->is_listed = true;
    store->stats.bytes += charge_of(entry);
    table_insert(&store->table, &entry->item);
    queue_join(&store->by_age, &entry->age, deadline_after(now, store->lifetime));
    queue_join(&store->by_use, &entry->use, deadline_after(now, store->idle));
    return 0;
}

// With the lock, which it lets go of meanwhile.
static void grow_table(struct store *store, struct leavings *leavings) {
    size_t bytes = table_wanted_bytes(&store->table);
    if (bytes == 0) {
        return;
    }
    lock_release(&store->lock);
    void *segment = owned_allocate(bytes);
    lock_acquire(&store->lock);
    if (segment != NULL && !table_add_segment(&store->table, segment, bytes)) {
        *(void **)segment = leavings->segments;
        leavings->segments = segment;
    }
}

static bool could_fit(const struct store *store, size_t key_size, size_t size) {
    return size <= store->budget && key_size <= store->budget - size &&
           MOAT_CACHE_ENTRY_OVERHEAD <= store->budget - size - key_size;
}

int store_put(struct store *store, struct key key, moat_cache_entry given,
              const moat_cache_entry **pinned) {
    uint64_t hash = keyed_hash(store->secret, key.bytes, key.size);
    bool fits = could_fit(store, key.size, given.size);
    struct entry *entry = fits ? make_entry(store, key, hash, given) : NULL;
    uint64_t now = time_for(store);
    struct leavings leavings = enter(store);
    grow_table(store, &leavings);
    struct entry *old = find(store, key, hash, now, &leavings);
    if (old != NULL) {
        unlist(store, old, &leavings);
    }
    int error = EINVAL;
    if (store->stage == STORE_OPEN) {
        error = entry != NULL ? list(store, entry, now, &leavings) : fits ? ENOMEM : ENOSPC;
    }
    if (error == 0 && pinned != NULL) {
        add_pin(store, entry);
        *pinned = &entry->shown;
    }
    leave(store, &leavings);
    if (error != 0) {
        owned_free(entry);
    }
    return error;
}

struct entry *store_pin(struct store *store, struct key key) {
    uint64_t hash = keyed_hash(store->secret, key.bytes, key.size);
    uint64_t now = time_for(store);
    struct leavings leavings = enter(store);
    struct entry *entry = find(store, key, hash, now, &leavings);
    if (entry != NULL) {
        add_pin(store, entry);
    }
    store->stats.hits += entry != NULL;
    store->stats.misses += entry == NULL;
    leave(store, &leavings);
    return entry;
}

int store_unpin(struct entry *entry, bool *is_finished) {
    struct store *store = entry->store;
    uint64_t deadline = store->idle != NEVER ? deadline_after(expiry_now(), store->idle) : NEVER;
    struct leavings leavings = enter(store);
    bool is_pinned = entry->pins != 0;
    if (is_pinned && --entry->pins == 0) {
        store->stats.pinned_bytes -= charge_of(entry);
        if (entry->is_listed) {
            queue_join(&store->by_use, &entry->use, deadline);
        } else {
            discard(store, entry, &leavings);
            *is_finished = store->stage == STORE_ABANDONED && store->stats.bytes == 0;
        }
    }
    leave(store, &leavings);
    return is_pinned ? 0 : EINVAL;
}

int store_remove(struct store *store, struct key key) {
    uint64_t hash = keyed_hash(store->secret, key.bytes, key.size);
    uint64_t now = time_for(store);
    struct leavings leavings = enter(store);
    struct entry *entry = find(store, key, hash, now, &leavings);
    int error = entry != NULL ? 0 : ENOENT;
    if (entry != NULL) {
        unlist(store, entry, &leavings);
    }
    leave(store, &leavings);
    return error;
}

moat_cache_stats store_stats(struct store *store) {
    lock_acquire(&store->lock);
    moat_cache_stats stats = store->stats;
    stats.entries = store->table.count;
    lock_release(&store->lock);
    return stats;
}

// Entries that other threads put meanwhile cannot keep this going.
size_t store_drop(struct store *store, enum dropping dropping, uint64_t now) {
    size_t bytes = 0;
    for (size_t left = SIZE_MAX; left != 0;) {
        struct leavings leavings = enter(store);
        left = min_size(left, store->table.count);
        for (size_t taken = 0; taken < DROPS_IN_A_BATCH && left != 0; taken++) {
            left = drop_one(store, dropping, now, &leavings) ? left - 1 : 0;
        }
        leave(store, &leavings);
        bytes += leavings.bytes;
    }
    return bytes;
}

uint64_t store_next_deadline(struct store *store) {
    lock_acquire(&store->lock);
    uint64_t deadline = earlier(queue_deadline(&store->by_use), queue_deadline(&store->by_age));
    lock_release(&store->lock);
    return deadline;
}

bool store_close(struct store *store) {
    lock_acquire(&store->lock);
    bool was_open = store->stage == STORE_OPEN;
    store->stage = was_open ? STORE_CLOSED : store->stage;
    lock_release(&store->lock);
    return was_open;
}

bool store_abandon(struct store *store) {
    lock_acquire(&store->lock);
    store->stage = STORE_ABANDONED;
    bool is_finished = store->stats.bytes == 0;
    lock_release(&store->lock);
    return is_finished;
}
