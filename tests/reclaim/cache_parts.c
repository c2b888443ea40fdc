// The cache's hash and table, by themselves.
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "os/random.h"
#include "reclaim/cache_table.h"

#include <cmocka.h>

enum { ITEMS = 100000 };

static const uint64_t SECRET[2] = {0x0706050403020100, 0x0F0E0D0C0B0A0908};

// The values are those that SipHash's authors publish.
static void the_hash_is_siphash(void **unused) {
    (void)unused;
    const unsigned char bytes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
    assert_int_equal(keyed_hash(SECRET, NULL, 0), 0x726FDB47DD0E0E31);
    assert_int_equal(keyed_hash(SECRET, bytes, 8), 0x93F5F5799A932462);
    assert_int_equal(keyed_hash(SECRET, bytes, 15), 0xA129CA6149BE45E5);
}

static struct table table;
static struct item items[ITEMS];

static void require_found_soon(const struct item *wanted) {
    size_t steps = 0;
    for (struct item *item = table_chain(&table, wanted->hash); item != wanted; item = item->next) {
        assert_non_null(item);
        steps++;
    }
    assert_in_range(steps, 0, 16);
}

static void insert(size_t index) {
    items[index].hash = keyed_hash(SECRET, &index, sizeof index);
    table_insert(&table, &items[index]);
}

static void add_segment(void) {
    size_t bytes = table_wanted_bytes(&table);
    if (bytes != 0) {
        void *segment = malloc(bytes);
        assert_true(table_add_segment(&table, memset(segment, 0xAB, bytes), bytes));
    }
}

static void remove_all(size_t count) {
    for (size_t index = 0; index < count; index++) {
        size_t before = table.bucket_count;
        require_found_soon(&items[index]);
        table_remove(&table, &items[index]);
        assert_in_range(before - table.bucket_count, 0, 2);
        for (void *spare = NULL; (spare = table_take_spare_segment(&table)) != NULL;) {
            free(spare);
        }
    }
    assert_true(table.segment_count == 1 && table.bucket_count == FIRST_BUCKETS);
}

static void the_table_grows_and_shrinks_a_bucket_or_two_at_a_time(void **unused) {
    (void)unused;
    table_start(&table);
    for (size_t index = 0; index < ITEMS; index++) {
        size_t before = table.bucket_count;
        add_segment();
        insert(index);
        assert_in_range(table.bucket_count - before, 0, 2);
        require_found_soon(&items[index / 2]);
    }
    remove_all(ITEMS);
}

static void the_table_catches_up_when_memory_comes_late(void **unused) {
    (void)unused;
    table_start(&table);
    for (size_t index = 0; index < 1000; index++) {
        if (index >= 400) {
            add_segment();
        }
        insert(index);
    }
    assert_int_equal(table.bucket_count, 1000);
    assert_false(table_add_segment(&table, NULL, 512 * sizeof(void *)));
    remove_all(1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hash_is_siphash),
        cmocka_unit_test(the_table_grows_and_shrinks_a_bucket_or_two_at_a_time),
        cmocka_unit_test(the_table_catches_up_when_memory_comes_late),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
