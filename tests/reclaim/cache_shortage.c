// The system refuses memory, and advice.
#include "cache_support.h"
#include "support/kernel.h"

MOAT_SCENARIO(a_cache_without_memory_refuses_and_keeps_what_it_has) {
    moat_cache *cache = new_cache((moat_cache_options){.budget = SIZE_MAX});
    kernel_fail_after(0, SIZE_MAX);
    size_t count = 0;
    int error = 0;
    while ((error = moat_cache_put(cache, &count, sizeof count, NULL, 0, NULL)) == 0) {
        count++;
    }
    REQUIRE(error == ENOMEM && stats_of(cache).entries == count);
    kernel_fail_after(0, 0);
    REQUIRE_EQUAL(put_number(cache, count, 0, 0), 0);
    for (size_t key = 0; key <= count; key++) {
        REQUIRE(has_key(cache, key));
    }
}

MOAT_SCENARIO(a_block_without_memory_is_built_later) {
    moat_discardable *block = moat_discardable_create(4 * MIB, 0);
    kernel_fail_after(0, SIZE_MAX);
    REQUIRE(moat_discardable_pin(block, build_pattern, NULL) == NULL && errno == ENOMEM);
    kernel_fail_after(0, 0);
    REQUIRE(moat_discardable_pin(block, build_pattern, NULL) != NULL);

    kernel_fail_after(0, SIZE_MAX);
    REQUIRE(moat_discardable_unpin(block) == 0 && kernel_failed_calls() == 1);
    REQUIRE(is_kept(block, 4 * MIB) && moat_discardable_destroy(block) == 0);
    kernel_fail_after(0, 0);
}
