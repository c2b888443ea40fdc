// Slips that glibc forgives. The block is freed; only the strict and debug presets report.
#include <cstdlib>
#include <cstring>
#include <new>

#include "support/support.h"

static bool preset_reports_mismatches() {
    const char *options = getenv("MOAT_OPTIONS");
    return options != nullptr && (strstr(options, "strict") || strstr(options, "debug"));
}

template <typename Release>
static void require_forgiven(void *block, size_t size, Release release) {
    require_live_block(block, size);
    if (preset_reports_mismatches()) {
        expect_report("moat: size-mismatch");
    }
    release(opaque_pointer(block));
    require_freed(block);
}

SCENARIO(sized_delete_with_too_small_a_size_frees) {
    require_forgiven(operator new(200), 200, [](void *block) { operator delete(block, 199); });
}

SCENARIO(sized_array_delete_with_too_large_a_size_frees) {
    require_forgiven(operator new[](24), 24, [](void *block) { operator delete[](block, MIB); });
}

SCENARIO(sized_aligned_delete_of_a_large_block_with_a_wrong_size_frees) {
    constexpr std::align_val_t aligned{64};
    require_forgiven(operator new(MIB, aligned), MIB,
                     [](void *block) { operator delete(block, 64, aligned); });
}

SCENARIO(free_releases_a_block_from_new) {
    require_forgiven(operator new(200), 200, free);
}

SCENARIO(free_releases_a_large_block_from_array_new) {
    require_forgiven(operator new[](MIB), MIB, free);
}
