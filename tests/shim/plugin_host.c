// A C program that opens plugins, some of which look for malloc in glibc first.
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <stdlib.h>

#include "plugins/allocating.h"
#include "plugins/using_new.h"
#include "support/support.h"

static void use_and_release(void *block, size_t size, void (*release)(void *)) {
    require_live_block(block, size);
    release(block);
    require_freed(block);
}

static void require_one_heap_with(void *plugin) {
    use_and_release(FIND_FUNCTION(plugin, plugin_block_from_constructor)(), CONSTRUCTOR_BLOCK_SIZE,
                    free);
    for (size_t index = 0; index < SAMPLE_SIZE_COUNT; index++) {
        size_t size = sample_sizes[index];
        use_and_release(FIND_FUNCTION(plugin, plugin_malloc)(size), size, free);
        use_and_release(FIND_FUNCTION(plugin, plugin_calloc)(size), size, free);
        use_and_release(FIND_FUNCTION(plugin, plugin_aligned_alloc)(64, size), size, free);
        use_and_release(malloc(size), size, FIND_FUNCTION(plugin, plugin_free));
        use_and_release(malloc(size), size,
                        FIND_FUNCTION(plugin, plugin_free_through_stored_pointer));

        void *grown = FIND_FUNCTION(plugin, plugin_realloc)(patterned_block(size), 2 * size);
        REQUIRE(grown != NULL && holds_pattern(grown, size));
        REQUIRE_EQUAL(FIND_FUNCTION(plugin, plugin_usable_size)(grown), malloc_usable_size(grown));
        use_and_release(grown, 2 * size, free);
    }
}

SCENARIO(a_deep_bound_plugin_shares_the_heap) {
    require_one_heap_with(open_plugin("allocating.so", RTLD_NOW | RTLD_DEEPBIND));
}

SCENARIO(a_lazily_deep_bound_plugin_shares_the_heap) {
    require_one_heap_with(open_plugin("allocating.so", RTLD_LAZY | RTLD_DEEPBIND));
}

SCENARIO(a_deep_bound_cxx_plugin_shares_the_heap) {
    void *plugin = open_plugin("using_new.so", RTLD_NOW | RTLD_DEEPBIND);
    use_and_release(FIND_FUNCTION(plugin, plugin_new)(40), 40,
                    FIND_FUNCTION(plugin, plugin_delete));
    REQUIRE(FIND_FUNCTION(plugin, plugin_catches_bad_alloc)());
}

// glibc's free would accept this header, link the chunk into its cache and hand it out again.
MOAT_SCENARIO(a_forged_chunk_freed_by_a_deep_bound_plugin_is_refused) {
    void *plugin = open_plugin("allocating.so", RTLD_NOW | RTLD_DEEPBIND);
    _Alignas(16) size_t forged[16] = {[1] = 0x41, [9] = 0x41};
    expect_report("moat: invalid-free blocked:");
    FIND_FUNCTION(plugin, plugin_free)(&forged[2]);
    REQUIRE(forged[2] == 0 && forged[3] == 0);
    REQUIRE(FIND_FUNCTION(plugin, plugin_malloc)(0x30) != &forged[2]);
}

// What foreign function interfaces do: ctypes.CDLL("libc.so.6").free(pointer).
SCENARIO(functions_looked_up_in_libc_itself_share_the_heap) {
    void *libc = dlopen(LIBC_SO, RTLD_NOW);
    REQUIRE(libc != NULL);
    use_and_release(malloc(40), 40, FIND_FUNCTION(libc, free));
    use_and_release(FIND_FUNCTION(libc, malloc)(40), 40, free);
    use_and_release(FIND_FUNCTION(libc, realloc)(malloc(40), MIB), MIB, free);
}

static void require_new_fails_properly_in(const char *file_name) {
    REQUIRE(dlopen("libstdc++.so.6", RTLD_NOW | RTLD_NOLOAD) == NULL);
    void *plugin = open_plugin(file_name, RTLD_NOW | RTLD_LOCAL);
    use_and_release(FIND_FUNCTION(plugin, plugin_new)(40), 40,
                    FIND_FUNCTION(plugin, plugin_delete));
    REQUIRE(FIND_FUNCTION(plugin, plugin_catches_bad_alloc)());
    REQUIRE(FIND_FUNCTION(plugin, plugin_gets_null_from_nothrow_new)());

    FIND_FUNCTION(plugin, plugin_install_handler)();
    REQUIRE(FIND_FUNCTION(plugin, plugin_catches_bad_alloc)());
    REQUIRE(FIND_FUNCTION(plugin, plugin_gets_null_from_nothrow_new)());
    REQUIRE_EQUAL(FIND_FUNCTION(plugin, plugin_handler_calls)(), 2);
}

SCENARIO(new_in_a_cxx_plugin_calls_the_handler_and_throws) {
    require_new_fails_properly_in("using_new.so");
}

SCENARIO(new_in_a_plugin_with_its_own_cxx_runtime_calls_the_handler_and_throws) {
    require_new_fails_properly_in("using_new_with_own_runtime.so");
}
