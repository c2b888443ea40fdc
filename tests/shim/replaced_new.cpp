// A program that replaces only the basic forms of new and delete. The standard defines every other
// form by them.
#include <cstdlib>
#include <new>
#include <string>

#include "support/support.h"

static size_t news, deletes, aligned_news, aligned_deletes;

// The result points into a block's middle, so no allocator's own delete can take it.
static void *allocate_with_header(size_t size, size_t header) {
    char *block = static_cast<char *>(size < GIB ? aligned_alloc(header, header + size) : nullptr);
    if (block == nullptr) {
        throw std::bad_alloc();
    }
    return block + header;
}

// Out of line, as they are for every other file of a real program.
[[gnu::noinline]] void *operator new(size_t size) {
    news++;
    return allocate_with_header(size, 16);
}

[[gnu::noinline]] void operator delete(void *block) noexcept {
    deletes++;
    free(static_cast<char *>(block) - 16);
}

[[gnu::noinline]] void *operator new(size_t size, std::align_val_t alignment) {
    aligned_news++;
    return allocate_with_header(size, size_t(alignment));
}

[[gnu::noinline]] void operator delete(void *block, std::align_val_t alignment) noexcept {
    aligned_deletes++;
    free(static_cast<char *>(block) - size_t(alignment));
}

SCENARIO(array_sized_and_nothrow_forms_reach_the_replacements) {
    news = deletes = 0;
    operator delete(operator new(40), 40);
    operator delete[](operator new[](40));
    operator delete[](operator new[](40), 40);
    operator delete(operator new(40, std::nothrow), std::nothrow);
    operator delete[](operator new[](40, std::nothrow), std::nothrow);
    REQUIRE_EQUAL(news, 5);
    REQUIRE_EQUAL(deletes, 5);
}

SCENARIO(aligned_forms_reach_the_aligned_replacements) {
    constexpr std::align_val_t aligned{128};
    operator delete(operator new(40, aligned), 40, aligned);
    operator delete[](operator new[](40, aligned), aligned);
    operator delete[](operator new[](40, aligned), 40, aligned);
    operator delete(operator new(40, aligned, std::nothrow), aligned, std::nothrow);
    operator delete[](operator new[](40, aligned, std::nothrow), aligned, std::nothrow);
    REQUIRE_EQUAL(aligned_news, 5);
    REQUIRE_EQUAL(aligned_deletes, 5);
}

SCENARIO(nothrow_forms_catch_what_the_replacement_throws) {
    news = 0;
    REQUIRE(operator new(GIB, std::nothrow) == nullptr);
    REQUIRE(operator new[](GIB, std::nothrow) == nullptr);
    REQUIRE(operator new(GIB, std::align_val_t{128}, std::nothrow) == nullptr);
    REQUIRE(operator new[](GIB, std::align_val_t{128}, std::nothrow) == nullptr);
    REQUIRE_EQUAL(news, 2);
    REQUIRE_EQUAL(aligned_news, 2);
}

SCENARIO(the_standard_library_reaches_the_replacements) {
    news = deletes = 0;
    {
        std::string text(100, 'x');
        text.append(1000, 'y');
    }
    REQUIRE_EQUAL(news, 2);
    REQUIRE_EQUAL(deletes, 2);
}
