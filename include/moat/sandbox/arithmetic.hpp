// Operators keep the taint. What C leaves undefined is an error, whatever the sandbox chose.
#ifndef MOAT_SANDBOX_ARITHMETIC_HPP
#define MOAT_SANDBOX_ARITHMETIC_HPP

#include <moat/sandbox/tainted.hpp>

// Every tainted type has a base in this namespace, so lookup by argument finds these.
namespace moat::detail {

template <class Left, class Right>
using if_numbers =
    std::enable_if_t<is_number<Left> && is_number<Right> && (is_tainted<Left> || is_tainted<Right>),
                     int>;

template <class Pointer, class Count>
using if_offset = std::enable_if_t<is_tainted_pointer<Pointer> && is_number<Count>, int>;

template <class T>
inline constexpr bool is_pointer_or_null =
    is_tainted_pointer<T> || std::is_same_v<T, std::nullptr_t>;

template <class Left, class Right>
using if_pointers = std::enable_if_t<is_pointer_or_null<Left> && is_pointer_or_null<Right>, char>;

template <class Pointer> using pointee = std::remove_pointer_t<typename Pointer::moat_value_type>;

inline void require_defined(bool is_defined) {
    if (!is_defined) {
        fail(failure::rejected, "arithmetic on a tainted number overflows or divides by zero");
    }
}

#define MOAT_OPERATOR(operation, statements)                            \
    template <class Left, class Right, if_numbers<Left, Right> = 0>     \
    auto operator operation(const Left &first, const Right &second) {   \
        using T = decltype(held<Left>() operation held<Right>());       \
        [[maybe_unused]] const auto exact_right = untaint::get(second); \
        const auto left = static_cast<T>(untaint::get(first));          \
        const auto right = static_cast<T>(exact_right);                 \
        if constexpr (std::is_integral_v<T>) {                          \
            statements;                                                 \
        }                                                               \
        return tainted<T>(left operation right);                        \
    }
#define MOAT_NO_OVERFLOW(builtin) \
    T result{};                   \
    require_defined(std::is_unsigned_v<T> || !builtin(left, right, &result))
#define MOAT_DIVISIBLE                                                        \
    require_defined(right != 0 && (std::is_unsigned_v<T> || right != T(-1) || \
                                   left != std::numeric_limits<T>::min()))
#define MOAT_SHIFTABLE require_defined(static_cast<word>(exact_right) < 8 * sizeof(T))

MOAT_OPERATOR(+, MOAT_NO_OVERFLOW(__builtin_add_overflow))
MOAT_OPERATOR(-, MOAT_NO_OVERFLOW(__builtin_sub_overflow))
MOAT_OPERATOR(*, MOAT_NO_OVERFLOW(__builtin_mul_overflow))
MOAT_OPERATOR(/, MOAT_DIVISIBLE)
MOAT_OPERATOR(%, MOAT_DIVISIBLE)
MOAT_OPERATOR(&, )
MOAT_OPERATOR(|, )
MOAT_OPERATOR(^, )
MOAT_OPERATOR(>>, MOAT_SHIFTABLE)
MOAT_OPERATOR(<<, MOAT_SHIFTABLE; require_defined(std::is_unsigned_v<T> ||
                                                  (comparable(left) >= 0 &&
                                                   left <= std::numeric_limits<T>::max() >> right)))

#undef MOAT_SHIFTABLE
#undef MOAT_DIVISIBLE
#undef MOAT_NO_OVERFLOW
#undef MOAT_OPERATOR

template <class T> word address_of(const T &pointer) {
    if constexpr (is_tainted<T>) {
        return untaint::get(pointer).address;
    } else {
        return 0;
    }
}

#define MOAT_COMPARISON(operation)                                                       \
    template <class Left, class Right, if_numbers<Left, Right> = 0>                      \
    tainted<bool> operator operation(const Left & left, const Right & right) {           \
        return comparable(untaint::get(left)) operation comparable(untaint::get(right)); \
    }                                                                                    \
    template <class Left, class Right, if_pointers<Left, Right> = 0>                     \
    tainted<bool> operator operation(const Left & left, const Right & right) {           \
        return address_of(left) operation address_of(right);                             \
    }

MOAT_COMPARISON(==)
MOAT_COMPARISON(!=)
MOAT_COMPARISON(<)
MOAT_COMPARISON(<=)
MOAT_COMPARISON(>)
MOAT_COMPARISON(>=)

#undef MOAT_COMPARISON

template <class T, if_numbers<T, T> = 0> auto operator-(const T &value) {
    return -1 * value;
}

template <class T, if_numbers<T, T> = 0> auto operator~(const T &value) {
    return tainted<decltype(~held<T>())>(~untaint::get(value));
}

template <class T, std::enable_if_t<is_tainted<T>, int> = 0>
tainted<bool> operator!(const T &value) {
    if constexpr (is_tainted_pointer<T>) {
        return value == nullptr;
    } else {
        return value == 0;
    }
}

template <class Pointer> auto advance(const Pointer &pointer, wide_int count) {
    const place start = untaint::get(pointer);
    using T = pointee<Pointer>;
    if (count == 0) {
        return untaint::pointer<T>(start); // even from null, as for an empty buffer
    }
    const auto narrowed = static_cast<std::int64_t>(count);
    if (narrowed != count) {
        fail(failure::bad_pointer, "an offset from a sandbox's pointer overflows");
    }
    return untaint::pointer<T>(start.moved(narrowed, size_in<T>(start.is_narrow())));
}

template <class Count> wide_int whole(const Count &count) {
    static_assert(std::is_integral_v<held<Count>>, "moat: an offset must be an integer");
    return untaint::get(count);
}

template <class Pointer, class Count, if_offset<Pointer, Count> = 0>
auto operator+(const Pointer &pointer, const Count &count) {
    return advance(pointer, whole(count));
}

template <class Pointer, class Count, if_offset<Pointer, Count> = 0>
auto operator-(const Pointer &pointer, const Count &count) {
    return advance(pointer, -whole(count));
}

template <class Left, class Right, if_pointers<Left, Right> = 0>
tainted<std::ptrdiff_t> operator-(const Left &left, const Right &right) {
    static_assert(std::is_same_v<bare<pointee<Left>>, bare<pointee<Right>>>,
                  "moat: these pointers have different types. Use cast<T>() on one");
    const place end = untaint::get(left);
    const auto bytes = static_cast<std::ptrdiff_t>(end.address - address_of(right));
    const bool is_narrow = end.is_current() && end.owner->back.is_narrow;
    return tainted<std::ptrdiff_t>(bytes) /
           static_cast<std::ptrdiff_t>(size_in<pointee<Left>>(is_narrow));
}

} // namespace moat::detail

#endif
