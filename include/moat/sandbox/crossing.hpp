// Values cross the boundary as 64-bit words. All that goes in passes `encode`.
#ifndef MOAT_SANDBOX_CROSSING_HPP
#define MOAT_SANDBOX_CROSSING_HPP

#include <moat/sandbox/arithmetic.hpp>

namespace moat {

template <class Function> class callback;

namespace detail {

template <class T> inline constexpr bool is_callback = false;
template <class Function> inline constexpr bool is_callback<callback<Function>> = true;

template <class T> tainted<host_type<T>> decode(core &owner, word value) {
    using plain = host_type<T>;
    if constexpr (is_pointer_wide<T>) {
        if (owner.back.is_narrow) {
            value = std::is_signed_v<plain> ? static_cast<word>(static_cast<std::int32_t>(value))
                                            : static_cast<std::uint32_t>(value);
        }
    }
    if constexpr (std::is_pointer_v<plain>) {
        return untaint::pointer<std::remove_pointer_t<plain>>({&owner, value, owner.epoch()});
    } else if constexpr (std::is_floating_point_v<plain>) {
        plain real = 0;
        std::memcpy(&real, &value, sizeof real);
        return real;
    } else if constexpr (std::is_same_v<plain, bool>) {
        return static_cast<unsigned char>(value) != 0;
    } else {
        return static_cast<plain>(value);
    }
}

template <class T, class Value> word encode_number(const core &owner, const Value &value) {
    static_assert(is_number<Value>, "moat: a number is needed here");
    const auto number = convert<host_type<T>>(untaint::get(value));
    if constexpr (std::is_floating_point_v<host_type<T>>) {
        word bits = 0;
        std::memcpy(&bits, &number, sizeof number);
        return bits;
    } else {
        if constexpr (is_c_long<T>) {
            using narrow =
                std::conditional_t<std::is_signed_v<host_type<T>>, std::int32_t, std::uint32_t>;
            if (owner.back.is_narrow) {
                convert<narrow>(static_cast<std::int64_t>(number)); // so SIZE_MAX stays the most
            }
        }
        return static_cast<word>(number);
    }
}

inline word address_in(const core &owner, place where) {
    if (where.address != 0 && &where.reach() != &owner) {
        fail(failure::misuse, "a pointer into one sandbox was given to another");
    }
    if (owner.back.is_narrow && where.address > UINT32_MAX) {
        owner.refuse(where.address, 0);
    }
    return where.address;
}

template <class T, class Value> word encode_pointer(core &owner, Value &value) {
    using given = bare<Value>;
    if constexpr (is_tainted_pointer<given>) {
        static_assert(
            std::is_convertible_v<typename given::moat_value_type, T>,
            "moat: this pointer has the wrong type. Where the library has long * or "
            "size_t *, use make<moat::c_long>() or make<moat::c_ulong>(), and for an enum "
            "make<unsigned>() or make<int>(). Otherwise use cast<T>()");
        return address_in(owner, untaint::get(value));
    } else if constexpr (is_callback<given>) {
        static_assert(std::is_function_v<std::remove_pointer_t<T>>,
                      "moat: a callback can only go where a pointer to a function does, and one "
                      "that takes and returns no struct by value");
        return value.moat_address(owner, static_cast<T>(nullptr));
    } else if constexpr (std::is_same_v<given, std::nullptr_t>) {
        return 0;
    } else if constexpr (is_number<given>) {
        static_assert(never<given>, "moat: a pointer is needed here. For NULL or 0, write nullptr");
        return 0;
    } else if constexpr (std::is_function_v<std::remove_pointer_t<T>>) {
        static_assert(never<given>, "moat: the sandbox cannot call a host function directly. "
                                    "Register it: moat::callback name(sandbox, function)");
        return 0;
    } else {
        static_assert(never<given>,
                      "moat: the sandbox cannot reach the host's memory. Allocate inside it with "
                      "sandbox.make<T>(count), sandbox.copy(data, count) or "
                      "sandbox.copy_string(text)");
        return 0;
    }
}

template <class T, class Value> word encode(core &owner, Value &&value) {
    if constexpr (std::is_pointer_v<T>) {
        return encode_pointer<bare<T>>(owner, value);
    } else {
        return encode_number<T>(owner, value);
    }
}

template <class Result>
auto finish_call(core &owner, std::uint32_t request, const word *words, std::size_t count) {
    [[maybe_unused]] const word result = owner.call(request, words, count);
    if constexpr (!std::is_void_v<Result>) {
        return decode<Result>(owner, result);
    }
}

template <class Result, class... Parameters, class... Arguments>
auto call_function(Result (*)(Parameters...), core &owner, std::uint32_t function,
                   Arguments &&...arguments) {
    static_assert(sizeof...(Parameters) == sizeof...(Arguments),
                  "moat: this function takes another number of arguments. If it returns a struct, "
                  "pass the place for that first");
    const word words[] = {encode<Parameters>(owner, arguments)..., 0};
    return finish_call<Result>(owner, MOAT_FIRST_FUNCTION + function, words, sizeof...(Arguments));
}

template <class Result, class... Parameters, class... Arguments>
auto call_pointer(Result (*)(Parameters...), place where, Arguments &&...arguments) {
    static_assert(sizeof...(Parameters) == sizeof...(Arguments),
                  "moat: this function takes another number of arguments");
    core &owner = where.reach();
    const word words[] = {owner.shape_number(shape_of<Result, Parameters...>), where.address,
                          encode<Parameters>(owner, arguments)...};
    return finish_call<Result>(owner, MOAT_CALL_POINTER, words, 2 + sizeof...(Arguments));
}

// The base of a library's generated functions.
struct functions {
    core *moat_core = nullptr;

    template <class Signature, class... Arguments>
    auto moat_call(std::uint32_t function, Arguments &...arguments) const {
        return call_function(static_cast<Signature *>(nullptr), *moat_core, function, arguments...);
    }
};

} // namespace detail
} // namespace moat

#endif
