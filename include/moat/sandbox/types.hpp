// How C types are laid out in a sandbox, whose ABI need not be the host's.
#ifndef MOAT_SANDBOX_TYPES_HPP
#define MOAT_SANDBOX_TYPES_HPP

#include <cstddef>
#include <type_traits>

namespace moat {

// In the bindings these stand for the integers that are as wide as a pointer, such as long and
// size_t. A plain `long` always has 64 bits, because that is also how the host spells int64_t.
struct c_long {};
struct c_ulong {};

// `moat sandbox bind` specialises this for each struct and union.
template <class T> struct layout;

namespace detail {

template <class...> inline constexpr bool never = false;

template <class T> using bare = std::remove_cv_t<std::remove_reference_t<T>>;

template <class T>
inline constexpr bool is_c_long =
    std::is_same_v<bare<T>, c_long> || std::is_same_v<bare<T>, c_ulong>;

template <class T> inline constexpr bool is_pointer_wide = is_c_long<T> || std::is_pointer_v<T>;

template <class T>
inline constexpr bool is_struct = (std::is_class_v<T> || std::is_union_v<T>) && !is_c_long<T>;

// What a value of the sandbox's type T is, once it is in the host.
template <class T>
using host_type =
    std::conditional_t<is_c_long<T>,
                       std::conditional_t<std::is_same_v<bare<T>, c_long>, long, unsigned long>,
                       bare<T>>;

template <std::size_t NativeSize, std::size_t NativeAlignment, std::size_t WasmSize> struct extent {
    static constexpr std::size_t native_size = NativeSize;
    static constexpr std::size_t alignment = NativeAlignment;
    static constexpr std::size_t wasm_size = WasmSize;
};

template <class T, class = void> inline constexpr bool has_layout = false;
template <class T>
inline constexpr bool has_layout<T, std::void_t<decltype(layout<bare<T>>::wasm_size)>> = true;

template <class T> constexpr std::size_t size_in(bool is_narrow) {
    if constexpr (is_pointer_wide<T>) {
        return is_narrow ? 4 : 8;
    } else if constexpr (std::is_array_v<T>) {
        return std::extent_v<T> * size_in<std::remove_extent_t<T>>(is_narrow);
    } else if constexpr (has_layout<T>) {
        return is_narrow ? layout<bare<T>>::wasm_size : layout<bare<T>>::native_size;
    } else {
        static_assert(std::is_arithmetic_v<T> && !std::is_same_v<bare<T>, long double>,
                      "moat: this type has no layout in the sandbox. Use a number, a pointer, or a "
                      "struct that the bound header defines; for void, use cast<T>() first");
        return sizeof(std::conditional_t<std::is_arithmetic_v<T>, T, char>);
    }
}

template <class T> constexpr std::size_t alignment_of() {
    constexpr std::size_t usual = 16;
    using element = bare<std::remove_all_extents_t<T>>;
    if constexpr (has_layout<element>) {
        return layout<element>::alignment > usual ? layout<element>::alignment : usual;
    } else {
        return usual;
    }
}

template <class T> constexpr char shape_letter() {
    if constexpr (std::is_void_v<T>) {
        return 'v';
    } else if constexpr (is_pointer_wide<T>) {
        return 'p';
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? 'f' : 'd';
    } else {
        return sizeof(T) == 8 ? 'l' : 'i';
    }
}

template <class Result, class... Parameters>
inline constexpr char shape_of[] = {shape_letter<Result>(), shape_letter<Parameters>()..., '\0'};

} // namespace detail
} // namespace moat

#endif
