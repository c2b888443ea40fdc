// The C++ face of private heaps and handles.
#include <moat/heap.hpp>

#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/support.h"

MOAT_SCENARIO(a_scope_puts_new_on_the_heap_and_ends_with_an_exception) {
    int *inside = nullptr;
    int *outside = nullptr;
    {
        moat::heap heap("scoped");
        try {
            moat::heap_scope scope(heap);
            inside = new int(1);
            throw std::runtime_error("leaving");
        } catch (const std::runtime_error &) {
            outside = new int(2);
        }
    }
    REQUIRE(!moat_freeable(inside) && *outside == 2);
    delete outside;
}

struct alignas(256) Wide {
    char bytes[256];
};

MOAT_SCENARIO(containers_keep_their_elements_in_the_heap) {
    moat::heap heap("containers", "zero=free");
    using Text = std::basic_string<char, std::char_traits<char>, moat::allocator<char>>;
    using Pair = std::pair<const int, Text>;
    moat::allocator<char> allocator(heap);
    std::map<int, Text, std::less<>, moat::allocator<Pair>> texts(allocator);
    std::vector<Wide, moat::allocator<Wide>> wide(3, Wide{}, allocator);
    for (int key = 0; key < 1000; key++) {
        texts.emplace(key, Text(100, 's', allocator));
    }
    const char *secret = texts.at(7).data();
    texts.erase(7);
    REQUIRE(holds_only(secret, 100, 0) && is_aligned(wide.data(), 256));
    REQUIRE(allocator == wide.get_allocator() && allocator != moat::allocator<int>(nullptr));
}

template <class Error, class Work> static bool throws(Work work) {
    try {
        work();
    } catch (const Error &) {
        return true;
    }
    return false;
}

MOAT_SCENARIO(an_access_scope_opens_a_heap_for_a_while) {
    moat::heap heap("keys");
    moat::allocator<int> allocator(heap);
    heap.protect(MOAT_NO_ACCESS);
    {
        moat::access_scope open(heap, MOAT_READ_WRITE, MOAT_NO_ACCESS);
        *allocator.allocate(1) = 1;
    }
    REQUIRE(throws<std::bad_alloc>([&] { allocator.allocate(1); }));
}

MOAT_SCENARIO(failures_are_thrown) {
    expect_report("moat: unknown option");
    REQUIRE(throws<std::system_error>([] { moat::heap heap("bad", "nonsense=1"); }));
    int local = 0;
    REQUIRE(throws<std::system_error>([&] { moat::handle<int> handle(&local); }));
    REQUIRE(throws<std::bad_alloc>([] { moat::allocator<int>(nullptr).allocate(SIZE_MAX / 2); }));
}

MOAT_SCENARIO(a_handle_follows_its_object) {
    auto object = std::make_unique<const std::string>("text");
    moat::handle<const std::string> handle(object.get());
    REQUIRE(handle && *handle.get() == "text" && !moat::handle<int>());
    object.reset();
    REQUIRE(!handle);
}
