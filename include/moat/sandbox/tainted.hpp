// Numbers and pointers that come from a sandbox.
#ifndef MOAT_SANDBOX_TAINTED_HPP
#define MOAT_SANDBOX_TAINTED_HPP

#include <moat/sandbox/core.hpp>
#include <moat/sandbox/validators.hpp>

#include <limits>
#include <utility>

namespace moat {

template <class T> class tainted;
template <class T> class tainted_span;

namespace detail {

// Values, fields and spans are all tainted. Each has load(), which gives a tainted<value_type>.
template <class T, class = void> inline constexpr bool is_tainted = false;
template <class T>
inline constexpr bool is_tainted<T, std::void_t<typename bare<T>::moat_value_type>> = true;

template <class T>
inline constexpr bool is_plain_number = std::is_arithmetic_v<bare<T>> || std::is_enum_v<bare<T>>;

template <class T, class = void> inline constexpr bool is_tainted_pointer = false;
template <class T>
inline constexpr bool is_tainted_pointer<T, std::enable_if_t<is_tainted<T>>> =
    std::is_pointer_v<typename bare<T>::moat_value_type>;

template <class T>
inline constexpr bool is_number = is_plain_number<T> || (is_tainted<T> && !is_tainted_pointer<T>);

// The only way to what a tainted value holds: a number, or a place.
struct untaint {
    template <class T> static auto get(const T &value) {
        if constexpr (is_tainted<T>) {
            return value.load().value_;
        } else if constexpr (std::is_enum_v<T>) {
            return static_cast<std::underlying_type_t<T>>(value);
        } else {
            return value;
        }
    }

    template <class T> static tainted<T *> pointer(place where) {
        return tainted<T *>(where);
    }
};

template <class T> using held = decltype(untaint::get(std::declval<const bare<T> &>()));

// As in C, a negative number may become unsigned. Unlike in C, no bits may be lost.
template <class To, class From> To convert(From value) {
    static_assert(std::is_arithmetic_v<From>, "moat: a number is needed here, not a pointer");
    static_assert(std::is_floating_point_v<To> || !std::is_floating_point_v<From>,
                  "moat: an integer is needed here. Verify the real number, and round it yourself");
    if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool>) {
        if (comparable(value) < std::numeric_limits<std::make_signed_t<To>>::min() ||
            comparable(value) > std::numeric_limits<To>::max()) {
            fail(failure::rejected, "a number does not fit the type that it is given to");
        }
    }
    return static_cast<To>(value);
}

template <class T> auto reference_to(place where);
template <class Result, class... Parameters, class... Arguments>
auto call_pointer(Result (*)(Parameters...), place where, Arguments &&...arguments);

template <class View> struct arrow {
    View view;
    View *operator->() {
        return std::addressof(view);
    }
};

// A variable changes itself, and a temporary from `*pointer` changes the sandbox.
#define MOAT_COMPOUND(operation)                                                  \
    template <class Other> void operator operation##=(const Other &other) & {     \
        static_cast<Self &>(*this) = static_cast<Self &>(*this) operation other;  \
    }                                                                             \
    template <class Other> void operator operation##=(const Other &other) && {    \
        static_cast<Self &&>(*this) = static_cast<Self &>(*this) operation other; \
    }

// What can be done with any tainted number. Fields are members of a union, so it must stay trivial.
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility)
template <class Self, class T> struct operations {
    using moat_value_type = T;

    template <class Validator>
    T verify(Validator &&validator, source_line where = source_line()) const {
        const T copy = untaint::get(static_cast<const Self &>(*this));
        if (!accepts(validator, copy)) {
            reject(std::to_string(copy), where);
        }
        return copy;
    }

    operator T() const {
        static_assert(never<Self>,
                      "moat: this value is tainted, so it cannot decide a branch, index the host's "
                      "memory or become a plain number. Write value.verify(validator), such as "
                      "value.verify(moat::in_range(0, 100))");
        return T();
    }

    MOAT_COMPOUND(+)
    MOAT_COMPOUND(-)
    MOAT_COMPOUND(*)
    MOAT_COMPOUND(/)
    MOAT_COMPOUND(|)
    MOAT_COMPOUND(&)
    MOAT_COMPOUND(^)
};

// What can be done with any tainted pointer.
template <class Self, class T> struct operations<Self, T *> {
    using moat_value_type = T *;

    auto operator*() const {
        return reference_to<T>(target());
    }

    auto operator->() const {
        static_assert(is_struct<T>, "moat: -> needs a pointer to a struct. Use * or cast<T>()");
        return arrow<decltype(**this)>{**this};
    }

    template <class Index> auto operator[](const Index &index) const {
        return *(static_cast<const Self &>(*this) + index);
    }

    template <class... Arguments> auto operator()(Arguments &&...arguments) const {
        static_assert(std::is_function_v<T>, "moat: only a pointer to a function can be called");
        return call_pointer(static_cast<T *>(nullptr), target(),
                            std::forward<Arguments>(arguments)...);
    }

    template <class Other> tainted<Other *> cast() const {
        return untaint::pointer<Other>(target());
    }

    tainted<T *> non_null(source_line where = source_line()) const {
        const place copy = target();
        if (copy.address == 0) {
            reject("a null pointer", where);
        }
        return untaint::pointer<T>(copy);
    }

    tainted_span<T> span(std::size_t count) const {
        return tainted_span<T>(untaint::pointer<T>(target()), count);
    }

    // The length leaves out the terminator.
    template <class Validator>
    std::string verify_string(std::size_t most_length, Validator &&validator,
                              source_line where = source_line()) const {
        static_assert(std::is_integral_v<T> && size_in<T>(false) == 1,
                      "moat: verify_string needs a pointer to characters. Use cast<char>() first");
        const place start = target();
        std::string copy = start.reach().read_string(start.address, most_length);
        if (copy.size() > most_length) {
            reject("a string of more than " + std::to_string(most_length) + " bytes", where);
        }
        if (!accepts(validator, copy)) {
            reject("a string", where);
        }
        return copy;
    }

    template <class Validator> void verify(Validator &&) const {
        static_assert(never<Validator>,
                      "moat: a pointer stays tainted. Verify a copy of what it points to: "
                      "(*p).verify(v), p->field.verify(v), p.span(count).verify(v) or "
                      "p.verify_string(most_length, v)");
    }

    operator T *() const {
        static_assert(
            never<Self>,
            "moat: this pointer is tainted, so it cannot decide a branch or become a host "
            "pointer. Test it with p.non_null() or (p == nullptr).verify(validator), and "
            "copy its data with p.span(count).verify(validator)");
        return nullptr;
    }

    MOAT_COMPOUND(+)
    MOAT_COMPOUND(-)

  private:
    place target() const {
        return untaint::get(static_cast<const Self &>(*this));
    }
};

#undef MOAT_COMPOUND

} // namespace detail

template <class T> class tainted : public detail::operations<tainted<T>, T> {
    static_assert(std::is_arithmetic_v<T>,
                  "moat: only numbers and pointers are tainted. Reach a struct through a pointer, "
                  "and write long for the value of a moat::c_long, and its integer for an enum");

  public:
    tainted() = default;

    template <class Other, std::enable_if_t<detail::is_number<Other>, int> = 0>
    tainted(const Other &other) : value_(detail::convert<T>(detail::untaint::get(other))) {}

    tainted load() const {
        return *this;
    }

  private:
    friend struct detail::untaint;
    T value_{};
};

template <class T> class tainted<T *> : public detail::operations<tainted<T *>, T *> {
  public:
    tainted() = default;
    tainted(std::nullptr_t) {}

    template <
        class Other,
        std::enable_if_t<std::is_convertible_v<typename Other::moat_value_type, T *>, int> = 0>
    tainted(const Other &other) : value_(detail::untaint::get(other)) {}

    tainted load() const {
        return *this;
    }

  private:
    friend struct detail::untaint;
    explicit tainted(detail::place where) : value_(where) {}
    detail::place value_{};
};

template <class Other> tainted(const Other &) -> tainted<typename Other::moat_value_type>;

} // namespace moat

#endif
