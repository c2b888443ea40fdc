// What `*pointer`, `pointer[index]` and `pointer->field` are.
#ifndef MOAT_SANDBOX_FIELDS_HPP
#define MOAT_SANDBOX_FIELDS_HPP

#include <moat/sandbox/crossing.hpp>

// Opens the union that is generated for each struct. All its members hold the struct's place, and
// know their own offsets from their types.
#define MOAT_STRUCT_VIEW                                                                      \
    ::moat::detail::place moat_place;                                                         \
    auto operator&() const {                                                                  \
        return ::moat::detail::untaint::pointer<typename MoatAt::type>(MoatAt::locate(this)); \
    }                                                                                         \
    using moat_at = MoatAt

namespace moat {

template <class T> class owned;

namespace detail {

// What frees its memory or its slot when it goes out of scope.
template <class T> inline constexpr bool is_scoped = is_callback<T>;
template <class T> inline constexpr bool is_scoped<owned<T>> = true;

template <class T> tainted<host_type<T>> load_from(place where) {
    core &owner = where.reach();
    word value = 0; // both ABIs are little-endian
    owner.read(where.address, &value, size_in<T>(owner.back.is_narrow));
    return decode<T>(owner, value);
}

template <class T, class Value> void store_at(place where, Value &&value) {
    static_assert(!std::is_const_v<T>, "moat: this is const in the library");
    static_assert(!is_scoped<Value>, "moat: this temporary would be gone before the library uses "
                                     "it. Keep it in a variable");
    core &owner = where.reach();
    const word encoded = encode<T>(owner, value);
    owner.write(where.address, &encoded, size_in<T>(owner.back.is_narrow));
}

// A value that remembers where it was read. In a variable it is only the value, as in C.
template <class T> class cell : public operations<cell<T>, host_type<T>> {
  public:
    explicit cell(place where) : where_(where), value_(load_from<T>(where)) {}
    cell(const cell &) = default;

    tainted<host_type<T>> load() const {
        return value_;
    }

    template <class Value> void operator=(Value &&value) && {
        store_at<T>(where_, std::forward<Value>(value));
    }
    template <class Value> void operator=(const Value &value) & {
        value_ = value;
    }
    void operator=(const cell &other) & {
        value_ = other.value_;
    }

  private:
    place where_;
    tainted<host_type<T>> value_;
};

// A T that lies at these offsets from the place in a view.
template <class T, std::size_t Native, std::size_t Wasm> struct at {
    using type = T;

    template <class Member, std::size_t MoreNative, std::size_t MoreWasm>
    using inner = at<std::conditional_t<std::is_const_v<T>, const Member, Member>,
                     Native + MoreNative, Wasm + MoreWasm>;

    static place locate(const void *view) {
        place start{};
        std::memcpy(&start, view, sizeof start); // the view may be any member of the union
        return start.moved(start.is_narrow() ? Wasm : Native, 1);
    }
};

template <class At, class T = typename At::type, bool = std::is_array_v<T>>
class field : public operations<field<At>, host_type<T>> {
  public:
    field(const field &) {
        static_assert(never<At>, "moat: a field lives in the sandbox and may change. To keep its "
                                 "value, write moat::tainted value = pointer->field");
    }

    tainted<host_type<T>> load() const {
        return load_from<T>(At::locate(this));
    }

    template <class Value> void operator=(Value &&value) const {
        store_at<T>(At::locate(this), std::forward<Value>(value));
    }
    void operator=(const field &other) const {
        *this = other.load();
    }

    tainted<T *> operator&() const {
        return untaint::pointer<T>(At::locate(this));
    }

  private:
    [[maybe_unused]] place start_;
};

// An array acts as a pointer to its start. Its length, if the header gives one, bounds an index.
template <class At, class T>
class field<At, T, true> : public operations<field<At>, std::remove_extent_t<T> *> {
    using element = std::remove_extent_t<T>;

  public:
    explicit field(place start) : start_(start) {}

    tainted<element *> load() const {
        return untaint::pointer<element>(At::locate(this));
    }

    template <class Index> auto operator[](const Index &index) const {
        if constexpr (std::extent_v<T> == 0) {
            return load()[index];
        } else {
            return span()[index];
        }
    }

    tainted_span<element> span() const {
        static_assert(std::extent_v<T> != 0, "moat: this array has no length. Use span(count)");
        return load().span(std::extent_v<T>);
    }

    tainted_span<element> span(std::size_t count) const {
        return load().span(std::extent_v<T> == 0 ? count : std::extent_v<T>).span(count);
    }

  private:
    place start_;
};

template <class At, bool = is_struct<typename At::type>> struct view_of {
    using type = field<At>;
};
template <class At> struct view_of<At, true> {
    static_assert(has_layout<typename At::type>,
                  "moat: this struct is opaque: the bound header does not define it. Use the "
                  "library's functions on it");
    using type = typename layout<bare<typename At::type>>::template moat_fields<At>;
};

template <class At, class T, std::size_t Native, std::size_t Wasm>
using member = typename view_of<typename At::template inner<T, Native, Wasm>>::type;

template <class T> auto reference_to(place where) {
    if constexpr (is_struct<T> || std::is_array_v<T>) {
        return typename view_of<at<T, 0, 0>>::type{where};
    } else {
        static_assert(size_in<T>(false) != 0);
        return cell<T>(where);
    }
}

} // namespace detail
} // namespace moat

#endif
