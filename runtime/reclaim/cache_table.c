#include "reclaim/cache_table.h"

// Two, so that the buckets catch up after a segment has come late, and keep up as items go.
enum { STEPS_IN_A_CHANGE = 2 };

void table_start(struct table *table) {
    *table = (struct table){.bucket_count = FIRST_BUCKETS, .segment_count = 1};
    table->segments[0] = table->first_segment;
}

static size_t capacity(const struct table *table) {
    return (size_t)FIRST_BUCKETS << (table->segment_count - 1);
}

static size_t without_top_bit(size_t index) {
    return index - ((size_t)1 << floor_log2(index));
}

static struct item **bucket_at(const struct table *table, size_t index) {
    if (index < FIRST_BUCKETS) {
        return &table->segments[0][index];
    }
    return &table->segments[floor_log2(index / FIRST_BUCKETS) + 1][without_top_bit(index)];
}

// Until a bucket exists, its items are in the one that it will be split from.
static struct item **bucket_for(const struct table *table, uint64_t hash) {
    size_t index = hash & (next_power_of_two(table->bucket_count) - 1);
    return bucket_at(table, index < table->bucket_count ? index : without_top_bit(index));
}

static void push(struct table *table, struct item *item) {
    struct item **bucket = bucket_for(table, item->hash);
    item->next = *bucket;
    *bucket = item;
}

static void redistribute(struct table *table, struct item **bucket) {
    struct item *item = *bucket;
    *bucket = NULL;
    while (item != NULL) {
        struct item *next = item->next;
        push(table, item);
        item = next;
    }
}

struct item *table_chain(const struct table *table, uint64_t hash) {
    return *bucket_for(table, hash);
}

void table_insert(struct table *table, struct item *item) {
    push(table, item);
    table->count++;
    size_t wanted = min_size(table->count, capacity(table));
    for (int step = 0; step < STEPS_IN_A_CHANGE && table->bucket_count < wanted; step++) {
        size_t added = table->bucket_count++;
        *bucket_at(table, added) = NULL;
        redistribute(table, bucket_at(table, without_top_bit(added)));
    }
}

void table_remove(struct table *table, struct item *item) {
    struct item **place = bucket_for(table, item->hash);
    while (*place != item) {
        place = &(*place)->next;
    }
    *place = item->next;
    item->next = NULL;
    table->count--;
    size_t wanted = max_size(STEPS_IN_A_CHANGE * table->count, FIRST_BUCKETS);
    for (int step = 0; step < STEPS_IN_A_CHANGE && table->bucket_count > wanted; step++) {
        redistribute(table, bucket_at(table, --table->bucket_count));
    }
}

size_t table_wanted_bytes(const struct table *table) {
    bool is_full = table->count >= capacity(table) && table->segment_count < MOST_SEGMENTS;
    return is_full ? capacity(table) * sizeof(struct item *) : 0;
}

bool table_add_segment(struct table *table, void *segment, size_t bytes) {
    if (bytes != table_wanted_bytes(table)) {
        return false;
    }
    table->segments[table->segment_count++] = segment;
    return true;
}

// By then there are at most half as many buckets as fit, so the last segment has none.
void *table_take_spare_segment(struct table *table) {
    if (table->segment_count == 1 || table->count > capacity(table) / 4) {
        return NULL;
    }
    void *segment = table->segments[--table->segment_count];
    table->segments[table->segment_count] = NULL;
    return segment;
}
