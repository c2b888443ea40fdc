// The twenty forms of operator new and delete, and running out of memory.
#include <new>

#include <sys/resource.h>

#include "support/support.h"

namespace {

constexpr size_t ALIGNMENT = 256;
constexpr std::align_val_t aligned{ALIGNMENT};

struct new_form {
    void *(*allocate)(size_t size);
    size_t alignment;
    bool is_array;
    bool throws;
};

struct delete_form {
    void (*release)(void *block, size_t size);
    size_t alignment;
    bool is_array;
};

// clang-format off
#define NEW(...) [](size_t size) { return __VA_ARGS__; }
#define DELETE(...) [](void *block, [[maybe_unused]] size_t size) { __VA_ARGS__; }

const new_form new_forms[] = {
    {NEW(operator new(size)),                          16,        false, true},
    {NEW(operator new[](size)),                        16,        true,  true},
    {NEW(operator new(size, std::nothrow)),            16,        false, false},
    {NEW(operator new[](size, std::nothrow)),          16,        true,  false},
    {NEW(operator new(size, aligned)),                 ALIGNMENT, false, true},
    {NEW(operator new[](size, aligned)),               ALIGNMENT, true,  true},
    {NEW(operator new(size, aligned, std::nothrow)),   ALIGNMENT, false, false},
    {NEW(operator new[](size, aligned, std::nothrow)), ALIGNMENT, true,  false},
};

const delete_form delete_forms[] = {
    {DELETE(operator delete(block)),                          16,        false},
    {DELETE(operator delete[](block)),                        16,        true},
    {DELETE(operator delete(block, size)),                    16,        false},
    {DELETE(operator delete[](block, size)),                  16,        true},
    {DELETE(operator delete(block, std::nothrow)),            16,        false},
    {DELETE(operator delete[](block, std::nothrow)),          16,        true},
    {DELETE(operator delete(block, aligned)),                 ALIGNMENT, false},
    {DELETE(operator delete[](block, aligned)),               ALIGNMENT, true},
    {DELETE(operator delete(block, size, aligned)),           ALIGNMENT, false},
    {DELETE(operator delete[](block, size, aligned)),         ALIGNMENT, true},
    {DELETE(operator delete(block, aligned, std::nothrow)),   ALIGNMENT, false},
    {DELETE(operator delete[](block, aligned, std::nothrow)), ALIGNMENT, true},
};
// clang-format on

template <typename Check> void for_each_matching_pair(Check check) {
    for (const new_form &maker : new_forms) {
        for (const delete_form &releaser : delete_forms) {
            if (maker.alignment == releaser.alignment && maker.is_array == releaser.is_array) {
                check(maker, releaser);
            }
        }
    }
}

// A throwing form must throw Exception, and a nothrow form must give null.
template <typename Exception> void require_failure(const new_form &form, size_t size) {
    try {
        void *block = form.allocate(size);
        REQUIRE(block == nullptr && !form.throws);
    } catch (const Exception &) {
        REQUIRE(form.throws);
    }
}

constexpr size_t IMPOSSIBLE_SIZE = size_t{1} << 60;
size_t handler_calls;
void *reserve;

struct handler_gave_up : std::bad_alloc {};

} // namespace

SCENARIO(each_new_pairs_with_each_matching_delete) {
    for_each_matching_pair([](const new_form &maker, const delete_form &releaser) {
        for (size_t size : sample_sizes) {
            void *block = maker.allocate(size);
            REQUIRE(is_aligned(block, maker.alignment));
            require_live_block(block, size);
            releaser.release(block, size);
            require_freed(block);
        }
    });
}

SCENARIO(a_size_of_zero_gives_distinct_blocks_and_null_is_deleted_quietly) {
    for_each_matching_pair([](const new_form &maker, const delete_form &releaser) {
        void *first = maker.allocate(0);
        void *second = maker.allocate(0);
        REQUIRE(is_aligned(first, maker.alignment) && is_aligned(second, maker.alignment));
        REQUIRE(first != second);
        releaser.release(first, 0);
        releaser.release(second, 0);
        releaser.release(nullptr, 40);
    });
}

SCENARIO(without_a_handler_new_throws_and_nothrow_new_gives_null) {
    for (const new_form &form : new_forms) {
        require_failure<std::bad_alloc>(form, IMPOSSIBLE_SIZE);
        require_failure<std::bad_alloc>(form, SIZE_MAX - 4096);
    }
}

SCENARIO(the_handler_is_called_until_it_removes_itself) {
    for (const new_form &form : new_forms) {
        handler_calls = 0;
        std::set_new_handler([] {
            if (++handler_calls == 3) {
                std::set_new_handler(nullptr);
            }
        });
        require_failure<std::bad_alloc>(form, IMPOSSIBLE_SIZE);
        REQUIRE_EQUAL(handler_calls, 3);
    }
}

SCENARIO(what_the_handler_throws_leaves_new_but_not_nothrow_new) {
    std::set_new_handler([] {
        handler_calls++;
        throw handler_gave_up();
    });
    for (const new_form &form : new_forms) {
        require_failure<handler_gave_up>(form, IMPOSSIBLE_SIZE);
    }
    REQUIRE_EQUAL(handler_calls, COUNT_OF(new_forms));
}

SCENARIO(new_succeeds_once_the_handler_has_freed_memory) {
    const rlimit limit = {256 * MIB, 256 * MIB};
    constexpr size_t over_half = 150 * MIB;
    REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
    for_each_matching_pair([](const new_form &maker, const delete_form &releaser) {
        reserve = operator new(over_half);
        std::set_new_handler([] {
            operator delete(reserve);
            reserve = nullptr;
            std::set_new_handler(nullptr);
        });
        void *block = maker.allocate(over_half);
        REQUIRE(block != nullptr && reserve == nullptr);
        releaser.release(block, over_half);
    });
}
