// The escape hatch, for a program that moves over one call at a time. Search for `unsafe_` to find
// what is left to do.
#ifndef MOAT_SANDBOX_UNSAFE_HPP
#define MOAT_SANDBOX_UNSAFE_HPP

#include <moat/sandbox/sandbox.hpp>

namespace moat {

namespace detail {

template <class T> void require_host_layout(const core &owner) {
    using element = std::remove_all_extents_t<T>;
    if constexpr (has_layout<element> || is_pointer_wide<element>) {
        if (owner.back.is_narrow) {
            fail(failure::misuse,
                 "under wasm, only numbers of a fixed width have the host's layout");
        }
    }
}

} // namespace detail

template <class Number, std::enable_if_t<!detail::is_tainted_pointer<Number>, int> = 0>
auto unsafe_untaint(const Number &number) {
    return detail::untaint::get(number);
}

// The `count` elements are checked to lie in the sandbox's memory, but the library can still change
// them at any time.
template <class Pointer, std::enable_if_t<detail::is_tainted_pointer<Pointer>, int> = 0>
auto unsafe_untaint(const Pointer &pointer, std::size_t count = 1) {
    using T = detail::pointee<Pointer>;
    using plain = std::conditional_t<detail::is_c_long<T>, detail::host_type<T>, T>;
    using sized =
        std::conditional_t<std::is_void_v<T> || (detail::is_struct<T> && !detail::has_layout<T>),
                           char, T>;
    const detail::place start = detail::untaint::get(pointer);
    if (start.address == 0) {
        return static_cast<plain *>(nullptr);
    }
    const detail::core &owner = start.reach();
    detail::require_host_layout<T>(owner);
    const detail::word bytes =
        start.moved(count, detail::size_in<sized>(false)).address - start.address;
    void *host = owner.find(start.address, bytes);
    if (host == nullptr) {
        owner.refuse(start.address, bytes);
    }
    return static_cast<plain *>(host);
}

// Under moat::none any pointer will do. Otherwise it must have come from unsafe_untaint.
template <class T> tainted<T *> unsafe_taint(const sandbox_base &sandbox, T *pointer) {
    detail::core &owner = *detail::inside::of(sandbox);
    const auto offset = reinterpret_cast<std::uintptr_t>(pointer) -
                        reinterpret_cast<std::uintptr_t>(owner.memory.host);
    if (pointer != nullptr && offset > owner.memory.size) {
        detail::fail(failure::misuse, "only moat::none can be given the host's own memory");
    }
    return detail::decode<T *>(owner, pointer == nullptr ? 0 : owner.memory.first + offset);
}

} // namespace moat

#endif
