// A program that brings its own malloc. Moat is loaded, and stands aside.
#include <cstdlib>
#include <cstring>
#include <new>

#include <dlfcn.h>
#include <malloc.h>

#include "plugins/allocating.h"
#include "support/support.h"

// A bump allocator. The size of each block is stored just before it.
alignas(4096) static char arena[16 * MIB];
static size_t arena_used;
static void *last_freed;

static bool is_ours(const void *block) {
    return uintptr_t(block) - uintptr_t(arena) < sizeof arena;
}

extern "C" {

void *aligned_alloc(size_t alignment, size_t size) noexcept {
    size_t start = (arena_used + sizeof size + alignment - 1) / alignment * alignment;
    REQUIRE(start + size < sizeof arena);
    memcpy(arena + start - sizeof size, &size, sizeof size);
    arena_used = start + size;
    return arena + start;
}

size_t malloc_usable_size(void *block) noexcept {
    REQUIRE(is_ours(block));
    return static_cast<size_t *>(opaque_pointer(block))[-1];
}

void *malloc(size_t size) noexcept {
    return aligned_alloc(16, size);
}

void *calloc(size_t count, size_t size) noexcept {
    return aligned_alloc(16, count * size); // the arena is never reused, so it is still zero
}

void free(void *block) noexcept {
    REQUIRE(block == nullptr || is_ours(block));
    last_freed = block;
}

void *realloc(void *block, size_t size) noexcept {
    size_t old_size = block == nullptr ? 0 : malloc_usable_size(block);
    void *moved = aligned_alloc(16, size);
    if (old_size != 0) {
        memcpy(moved, block, old_size < size ? old_size : size);
    }
    return moved;
}
}

template <typename Release>
static void require_served_by_the_program(void *block, Release release) {
    REQUIRE(is_ours(block));
    if (getenv("LD_PRELOAD") != nullptr) {
        REQUIRE(moat_room != nullptr && moat_room(block) == SIZE_MAX);
    }
    release(opaque_pointer(block));
    REQUIRE(last_freed == block);
}

SCENARIO(libc_allocates_from_the_program) {
    require_served_by_the_program(strdup("text"), free);
    require_served_by_the_program(realpath("/", nullptr), free);
}

SCENARIO(reallocarray_reaches_the_programs_realloc) {
    void *block = reallocarray(patterned_block(40), 100, 8);
    REQUIRE(block != nullptr && holds_pattern(block, 40));
    require_served_by_the_program(block, free);
}

SCENARIO(new_and_delete_reach_the_programs_malloc_and_free) {
    constexpr std::align_val_t aligned{128};
    require_served_by_the_program(operator new(40), [](void *block) { operator delete(block); });
    require_served_by_the_program(operator new[](40, std::nothrow),
                                  [](void *block) { operator delete[](block, 40); });
    require_served_by_the_program(operator new(40, aligned),
                                  [](void *block) { operator delete(block, 40, aligned); });
}

SCENARIO(a_plugin_allocates_from_the_program) {
    void *plugin = open_plugin("allocating.so", RTLD_NOW);
    require_served_by_the_program(FIND_FUNCTION(plugin, plugin_malloc)(40),
                                  FIND_FUNCTION(plugin, plugin_free));
}
