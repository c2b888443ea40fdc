// Bugs and idioms of C++.
#include "cases.h"

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <stdexcept>
#include <vector>

// NOLINTBEGIN(clang-analyzer-*,misc-no-recursion): each is the mistake on show

struct shape {
    virtual ~shape() = default;
    virtual int sides() const {
        return 0;
    }
    int colour = 0;
};

CASE(virtual_call_after_delete) {
    auto *made = static_cast<shape *>(use(new shape));
    delete static_cast<shape *>(use(made));
    _Exit(made->sides()); // use-after-free read aborted
}

CASE(reference_into_a_vector_that_grew) {
    std::vector<int> numbers(4);
    int &first = *static_cast<int *>(use(numbers.data()));
    numbers.resize(hidden(1000));
    first = 1; // use-after-free write blocked
    use(&first);
}

CASE(index_past_a_std_array) {
    std::array<int, 4> numbers = {};
    numbers.data()[hidden(4)] = 1; // overflow write blocked
    use(&numbers);
}

APART void dive_and_throw(int depth) {
    char array[24];
    use(array);
    depth == 0 ? throw std::runtime_error("bottom") : dive_and_throw(depth - 1);
    use(array);
}

CASE(exceptions_leave_nothing_behind) {
    for (int depth = 0; depth < 60; depth++) {
        try {
            dive_and_throw(depth);
        } catch (const std::exception &error) {
            EXPECT(error.what()[5] == 'm');
        }
    }
    with_plain_stack([](char *bytes, size_t count) {
        std::fill_n(bytes, count, 1);
        bytes[count - 1] = 0;
        EXPECT(strlen(static_cast<char *>(use(bytes))) == count - 1);
    });
}

struct left : virtual shape {
    long own = 1;
};
struct right : virtual shape {
    long other = 2;
};
struct both : left, right {};

CASE(casts_between_bases) {
    const std::unique_ptr<both[]> made(new both[hidden(3)]);
    auto *base = static_cast<shape *>(use(static_cast<shape *>(&made[2])));
    EXPECT(dynamic_cast<left *>(base)->own + dynamic_cast<right *>(base)->other == 3);
}

// The reference is dangling, yet the optimiser may take it for safe to read.
APART int read_if(bool reads, const int &number) {
    return reads ? number : 0;
}

CASE(reference_that_is_never_read) {
    const int *number = new int(1);
    delete static_cast<int *>(use(number));
    EXPECT(read_if(hidden(0), *static_cast<int *>(use(number))) == 0);
}

CASE(containers) {
    std::vector<std::vector<long>> rows;
    for (long length = 0; length < 200; length++) {
        rows.insert(rows.begin() + length / 2, std::vector<long>(length, length));
    }
    std::sort(rows.rbegin(), rows.rend(), std::greater<>());
    EXPECT(rows.back().back() == 199);
}

// NOLINTEND(clang-analyzer-*,misc-no-recursion)
