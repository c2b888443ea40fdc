#include "../../bench/native/patricia.h"
#include "../../bench/sharing/lines.h"
#include "heap/address_map.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Empty, so that no address is a block's.
struct address_map address_map;

enum { LETTERS = 4, KEY_COUNT = 2000, STEPS = 3000, STATIC_CODE = 1000, WRITE_CODE = 2000 };

// Keys of every short length, whose letters differ in the high half, the low half or both.
static Key key_for(size_t number) {
    Key key = {.length = 9, .bytes = "a-prefix/"};
    for (; number != 0; number = (number - 1) / LETTERS) {
        key.bytes[key.length++] = (unsigned char)"abqr"[(number - 1) % LETTERS];
    }
    key.length++;
    return key;
}

static void the_trie_agrees_with_an_array(void **state) {
    (void)state;
    static uint64_t values[KEY_COUNT];
    Random random = {1};
    Link root = NULL;
    size_t records = 0;
    for (uint64_t value = 1; value <= STEPS; value++) {
        size_t number = random_below(&random, KEY_COUNT);
        Key key = key_for(number);
        trie_insert(&root, &key, value);
        records += values[number] == 0;
        values[number] = value;
    }
    for (size_t number = 0; number < KEY_COUNT; number++) {
        Key key = key_for(number);
        const Record *record = trie_find(root, &key);
        assert_int_equal(record == NULL ? 0 : record->value, values[number]);
    }
    assert_int_equal(trie_destroy(root), records);
}

static void write_as(int thread, const void *address, uintptr_t code) {
    lines_join(thread);
    lines_write(address, 1, (void *)code);
}

static void only_writes_that_take_a_line_from_another_thread_are_shared(void **state) {
    (void)state;
    static _Alignas(CACHE_LINE) char global;
    _Alignas(CACHE_LINE) char others[4][CACHE_LINE] = {0};
    write_as(0, others[0], WRITE_CODE);
    write_as(1, others[0], WRITE_CODE); // before the counting
    lines_start_counting();
    write_as(1, others[0], WRITE_CODE); // its own by now

    write_as(0, others[1], WRITE_CODE + 1);
    write_as(1, others[1] + CACHE_LINE - 1, WRITE_CODE + 1);
    write_as(1, others[1], WRITE_CODE + 1);

    lines_read(others[2], 1);
    write_as(0, others[2], WRITE_CODE + 2);

    for (int thread = 0; thread < THREADS; thread++) {
        write_as(thread, others[3], WRITE_CODE + 3);
    }
    lines_lock(&global, (void *)STATIC_CODE);
    write_as(0, &global, STATIC_CODE);
    write_as(1, &global, STATIC_CODE);

    char printed[512] = {0};
    FILE *file = fmemopen(printed, sizeof printed - 1, "w");
    assert_non_null(file);
    lines_print(file);
    fclose(file);
    char lock[64];
    snprintf(lock, sizeof lock, "site 1 %" PRIuPTR " 1000 1 1\n", (uintptr_t)&global);
    const char *expected[] = {
        "line 0 3\n",  "site 0 0 2001 1 0\n",  "site 0 0 2002 1 0\n",
        "line 1 64\n", "site 1 0 2003 63 0\n", "line 1 2\n",
        lock,
    };
    size_t length = 0;
    for (size_t index = 0; index < COUNT_OF(expected); index++) {
        assert_non_null(strstr(printed, expected[index]));
        length += strlen(expected[index]);
    }
    assert_int_equal(strlen(printed), length);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_trie_agrees_with_an_array),
        cmocka_unit_test(only_writes_that_take_a_line_from_another_thread_are_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
