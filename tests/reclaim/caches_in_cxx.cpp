// The C++ face of discardable blocks and caches.
#include <moat/cache.hpp>

#include <stdexcept>

#include "support/support.h"

using std::chrono::milliseconds;

template <class Error, class Work> static bool throws(Work work) {
    try {
        work();
    } catch (const Error &) {
        return true;
    }
    return false;
}

MOAT_SCENARIO(a_pin_lasts_as_long_as_its_pointer) {
    moat::discardable block(MIB);
    REQUIRE(!block.try_pin());
    moat::discardable::pinned first = block.pin(write_pattern);
    moat::discardable::pinned second = std::move(first);
    moat::discardable moved = std::move(block);
    REQUIRE(!moved.drop() && holds_pattern(second.get(), MIB));
    second.reset();
    REQUIRE(holds_pattern(moved.try_pin().get(), MIB));
    REQUIRE(moved.drop() && !moved.try_pin());
}

MOAT_SCENARIO(a_builders_exception_reaches_the_caller) {
    moat::discardable block(100, milliseconds(10));
    REQUIRE(throws<std::range_error>(
        [&] { block.pin([](void *, std::size_t) { throw std::range_error("no source"); }); }));
    REQUIRE(!block.try_pin() && holds_pattern(block.pin(write_pattern).get(), 100));
}

struct Counted {
    static int alive;
    int number;
    explicit Counted(int given) : number(given) {
        alive++;
    }
    ~Counted() {
        alive--;
    }
};

int Counted::alive;
static std::uint64_t now;

MOAT_SCENARIO(objects_end_when_they_expire_or_are_last_unpinned) {
    moat_expiry_set_clock([] { return now; });
    moat::cache<const Counted>::pinned survivor;
    {
        moat::cache<const Counted> cache(MIB, std::chrono::seconds(1));
        cache.put("brief", std::make_unique<Counted>(1));
        survivor = cache.put(std::string("kept"), std::make_unique<Counted>(2));
        REQUIRE(cache.pin(std::string("brief"))->number == 1 && !cache.pin("absent"));
        now = 1000000000;
        REQUIRE(moat_expiry_tick() == -1 && Counted::alive == 1 && cache.stats().entries == 1);
    }
    REQUIRE(survivor->number == 2 && Counted::alive == 1);
    survivor.reset();
    REQUIRE(Counted::alive == 0);
}

MOAT_SCENARIO(equal_numbers_are_equal_keys) {
    moat::cache<int> cache(MIB);
    cache.put(0, std::make_unique<int>(10));
    cache.put(short{-7}, std::make_unique<int>(17));
    REQUIRE(*cache.pin(std::size_t{0}) == 10 && *cache.pin(-7L) == 17);
    REQUIRE(cache.remove(0U) && !cache.remove(0) && cache.stats().entries == 1);
    cache.clear();
    REQUIRE(!cache.pin(-7));
}

MOAT_SCENARIO(a_value_that_does_not_fit_stays_the_callers) {
    moat::cache<int> cache(1000);
    auto value = std::make_unique<int>(5);
    REQUIRE(!cache.put({"a\0b", 3}, std::move(value), 1000));
    REQUIRE(value && *value == 5); // NOLINT(bugprone-use-after-move)
    moat::cache<const int> constants(1000);
    REQUIRE(!constants.put("a", std::move(value), 1000));
    REQUIRE(value && *value == 5); // NOLINT(bugprone-use-after-move)
}

MOAT_SCENARIO(bad_arguments_throw) {
    REQUIRE(throws<std::system_error>([] { return moat::discardable(0); }));
    REQUIRE(throws<std::system_error>([] { return moat::cache<int>(0); }));
    REQUIRE(throws<std::system_error>([] { return moat::cache<int>(MIB, milliseconds(-1)); }));
    REQUIRE(throws<std::system_error>([] { moat::cache<int>(MIB).put(1, nullptr); }));
}
