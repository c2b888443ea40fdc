// A validator is any function that takes the private copy and returns whether it is acceptable.
#ifndef MOAT_SANDBOX_VALIDATORS_HPP
#define MOAT_SANDBOX_VALIDATORS_HPP

#include <moat/sandbox/error.hpp>
#include <moat/sandbox/types.hpp>

namespace moat {
namespace detail {

__extension__ using wide_int = __int128;

// Compares as in mathematics, where C would make -1 greater than 0u.
template <class T> constexpr auto comparable(T value) {
    if constexpr (std::is_floating_point_v<T>) {
        return static_cast<long double>(value);
    } else {
        return static_cast<wide_int>(value);
    }
}

template <class Validator, class... Copy> bool accepts(Validator &validator, const Copy &...copy) {
    static_assert(std::is_same_v<decltype(validator(copy...)), bool>,
                  "moat: a validator returns bool: true if the value is acceptable. verify() then "
                  "returns the value");
    return validator(copy...);
}

} // namespace detail

// For what the host is ready for in any case: pixels, or a status that it only compares.
inline constexpr auto any_value = [](const auto &...) { return true; };

// Both ends are included.
template <class Least, class Most> constexpr auto in_range(Least least, Most most) {
    return [least, most](auto value) {
        return detail::comparable(least) <= detail::comparable(value) &&
               detail::comparable(value) <= detail::comparable(most);
    };
}

template <class... Choices> constexpr auto one_of(Choices... choices) {
    return [choices...](auto value) {
        return ((detail::comparable(value) == detail::comparable(choices)) || ...);
    };
}

} // namespace moat

#endif
