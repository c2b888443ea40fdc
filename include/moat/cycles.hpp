// Counted pointers whose cycles are collected, for C++11 and later.
//
// A collector, its objects and all pointers to them are for one thread at a time. Even reading
// through a pointer writes to the collector.
#ifndef MOAT_CYCLES_HPP
#define MOAT_CYCLES_HPP

#include <moat/cycles.h>
#include <moat/heap.hpp>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

// In a class, public or not, names the members that hold its moat::ptrs. Each is a ptr, an object
// with MOAT_EDGES, or a container, array, pair, optional or unique_ptr of those.
#define MOAT_EDGES(...)                                    \
    void moat_edges(::moat::detail::edge_walk moat_walk) { \
        moat_walk(__VA_ARGS__);                            \
    }                                                      \
    friend struct ::moat::detail::access

namespace moat {

template <class T> class ptr;
class collector;
class self_aware;

namespace detail {

class edge_walk;

// Overloads are tried from the highest rank down.
template <int Rank> struct rank : rank<Rank - 1> {};
template <> struct rank<0> {};

template <bool Condition> using only_if = typename std::enable_if<Condition, int>::type;

struct access {
    template <class T>
    static auto declares_edges(T *object)
        -> decltype(object->moat_edges(std::declval<edge_walk &>()), std::true_type());
    static std::false_type declares_edges(...);

    template <class T, class Walk> static void walk(T &object, Walk &walk) {
        object.moat_edges(walk);
    }
};

template <class T> using declares_edges = decltype(access::declares_edges(std::declval<T *>()));

// How a value holds its edges. Only what owns its contents is looked into: a reference that is
// reported by two holders would make a live object look like garbage.
struct no_edges {};
struct as_pointer {};
struct as_object {};
struct as_pair {};
struct as_array {};
struct as_container {};
struct as_box {};

template <class T> struct shape_of;
template <class T> using shape = typename shape_of<typename std::remove_cv<T>::type>::type;
template <class T>
struct has_edges : std::integral_constant<bool, !std::is_same<shape<T>, no_edges>::value> {};
template <class T, class Shape>
using shape_if_edges_in = typename std::conditional<has_edges<T>::value, Shape, no_edges>::type;

template <class T, only_if<declares_edges<T>::value> = 0> as_object classify(T *, rank<3>);
template <class T> as_pointer classify(ptr<T> *, rank<2>);
template <class First, class Second>
typename std::conditional<has_edges<First>::value, as_pair,
                          shape_if_edges_in<Second, as_pair>>::type
classify(std::pair<First, Second> *, rank<2>);
template <class T, std::size_t Size> shape_if_edges_in<T, as_array> classify(T (*)[Size], rank<2>);
template <class T, std::size_t Size>
shape_if_edges_in<T, as_array> classify(std::array<T, Size> *, rank<2>);
template <class T, only_if<!std::is_array<T>::value> = 0>
shape_if_edges_in<T, as_box> classify(std::unique_ptr<T> *, rank<2>);
// Some types, such as a path, are containers of themselves.
template <class T, only_if<!std::is_same<T, typename T::value_type>::value> = 0>
auto classify(T *container, rank<1>)
    -> decltype(container->clear(), container->begin(),
                shape_if_edges_in<typename T::value_type, as_container>());
template <class T>
auto classify(T *optional, rank<1>)
    -> decltype(optional->reset(), optional->has_value(),
                shape_if_edges_in<typename T::value_type, as_box>());
no_edges classify(const volatile void *, rank<0>);

template <class T> struct shape_of {
    using type = decltype(detail::classify(std::declval<T *>(), rank<3>()));
};

// Reports edges to a visitor, or, without one, drops them.
// NOLINTBEGIN(misc-no-recursion): as deep as members are nested, and never through a ptr
class edge_walk {
  public:
    edge_walk(moat_edge_visitor *visit, void *context) noexcept
        : visit_(visit), context_(context) {}

    void operator()() {}
    template <class Member, class... Others> void operator()(Member &member, Others &...others) {
        static_assert(has_edges<Member>::value,
                      "this member holds no moat::ptr that can be followed: leave it out of "
                      "MOAT_EDGES, or give its class a MOAT_EDGES of its own");
        static_assert(!std::is_const<Member>::value,
                      "a const member cannot be unlinked: drop the const, or leave it out of "
                      "MOAT_EDGES");
        take(member);
        (*this)(others...);
    }

  private:
    // A container's keys are const. They are only read, since it is cleared whole.
    template <class T> void take(T &value) {
        take(const_cast<typename std::remove_const<T>::type &>(value), shape<T>(),
             visit_ != nullptr || !std::is_const<T>::value);
    }
    template <class T, class Shape> void take(T &value, Shape shape, bool is_allowed) {
        if (is_allowed) {
            take(value, shape);
        }
    }
    template <class T> void take(T &, no_edges) {}
    template <class T> void take(T &pointer, as_pointer) {
        if (visit_ != nullptr) {
            visit_(pointer.header_, context_);
        } else {
            pointer.reset();
        }
    }
    template <class T> void take(T &object, as_object) {
        access::walk(object, *this);
    }
    template <class T> void take(T &pair, as_pair) {
        take(pair.first);
        take(pair.second);
    }
    template <class T> void take(T &array, as_array) {
        for (auto &element : array) {
            take(element);
        }
    }
    template <class T> void take(T &container, as_container) {
        if (visit_ != nullptr) {
            take(container, as_array());
        } else {
            container.clear();
        }
    }
    template <class T> void take(T &box, as_box) {
        if (visit_ == nullptr) {
            box.reset();
        } else if (box) {
            take(*box);
        }
    }

    moat_edge_visitor *visit_;
    void *context_;
};
// NOLINTEND(misc-no-recursion)

// The compiler ends this function's name with "T = NAME]". That needs no RTTI.
template <class T> const char *signature() noexcept {
    return __PRETTY_FUNCTION__;
}

class type_name {
  public:
    explicit type_name(const char *signature) noexcept {
        const char *mark = std::strstr(signature, "= ");
        const char *name = mark != nullptr ? mark + 2 : signature;
        std::size_t length = std::strlen(name) - 1;
        std::memcpy(text_, name, length < sizeof text_ ? length : sizeof text_ - 1);
    }
    const char *get() const noexcept {
        return text_;
    }

  private:
    char text_[128] = {};
};

// An object and its header in one block. An exception that leaves a destructor ends the program.
template <class T> struct cell {
    moat_object header;
    alignas(T) unsigned char storage[sizeof(T)];

    static T *value_of(const void *object) noexcept {
        void *bytes = static_cast<cell *>(const_cast<void *>(object))->storage;
        return __builtin_launder(static_cast<T *>(bytes));
    }
    static void walk(T &value, edge_walk edges, std::true_type) {
        access::walk(value, edges);
    }
    static void walk(T &, edge_walk, std::false_type) {}
    static void traverse(const void *object, moat_edge_visitor *visit, void *context) noexcept {
        walk(*value_of(object), edge_walk(visit, context), declares_edges<T>());
    }
    static void unlink(void *object) noexcept {
        traverse(object, nullptr, nullptr);
    }
    // NOLINTNEXTLINE(bugprone-exception-escape)
    static void destroy(void *object) noexcept {
        value_of(object)->~T();
    }
    static const moat_object_type *type() noexcept {
        static const type_name name(signature<T>());
        static const moat_object_type type = {sizeof(moat_object_type),
                                              name.get(),
                                              declares_edges<T>::value ? &traverse : nullptr,
                                              &unlink,
                                              &destroy,
                                              nullptr};
        return &type;
    }
};

struct free_block {
    void operator()(void *block) const noexcept {
        std::free(block);
    }
};

} // namespace detail

// Shares an object that collector::make has made. Moving it, and reaching the object through it,
// touch the object. Moving a container or a unique_ptr that holds it does not.
template <class T> class ptr {
    template <class U> using if_converts = detail::only_if<std::is_convertible<U *, T *>::value>;

  public:
    using element_type = T;

    ptr() noexcept = default;
    ptr(std::nullptr_t) noexcept {}
    ptr(const ptr &other) noexcept : ptr(other, other.value_) {}
    template <class U, if_converts<U> = 0>
    ptr(const ptr<U> &other) noexcept : ptr(other, other.value_) {}
    ptr(ptr &&other) noexcept {
        take(other);
    }
    template <class U, if_converts<U> = 0> ptr(ptr<U> &&other) noexcept {
        take(other);
    }
    // Points to `part`, such as a member or the result of a cast, and keeps all of `whole` alive.
    template <class U>
    ptr(const ptr<U> &whole, T *part) noexcept
        : value_(part), header_(static_cast<moat_object *>(moat_object_retain(whole.header_))) {}
    // The old object is released last, since its destructor may do anything.
    ptr &operator=(ptr other) noexcept {
        swap(other);
        return *this;
    }
    ~ptr() {
        if (header_ != nullptr) {
            moat_object_release(header_);
        }
    }

    void reset() noexcept {
        ptr old;
        std::swap(value_, old.value_);
        std::swap(header_, old.header_);
    }
    void swap(ptr &other) noexcept {
        std::swap(value_, other.value_);
        std::swap(header_, other.header_);
        touch();
        other.touch();
    }
    // For a container or unique_ptr that was moved into the object through a plain pointer.
    void touch() const noexcept {
        moat_object_touch(header_);
    }
    T *get() const noexcept {
        touch();
        return value_;
    }
    T *operator->() const noexcept {
        return get();
    }
    typename std::add_lvalue_reference<T>::type operator*() const noexcept {
        return *get();
    }
    explicit operator bool() const noexcept {
        return value_ != nullptr;
    }

    template <class U> bool operator==(const ptr<U> &other) const noexcept {
        return value_ == other.value_;
    }
    template <class U> bool operator!=(const ptr<U> &other) const noexcept {
        return value_ != other.value_;
    }
    template <class U> bool operator<(const ptr<U> &other) const noexcept {
        return std::less<typename std::common_type<T *, U *>::type>()(value_, other.value_);
    }
    friend bool operator==(const ptr &pointer, std::nullptr_t) noexcept {
        return !pointer;
    }
    friend bool operator==(std::nullptr_t, const ptr &pointer) noexcept {
        return !pointer;
    }
    friend bool operator!=(const ptr &pointer, std::nullptr_t) noexcept {
        return !!pointer;
    }
    friend bool operator!=(std::nullptr_t, const ptr &pointer) noexcept {
        return !!pointer;
    }
    friend void swap(ptr &first, ptr &second) noexcept {
        first.swap(second);
    }

  private:
    template <class U> friend class ptr;
    template <class U> friend ptr<U> ptr_to(U *object) noexcept;
    friend class collector;
    friend class detail::edge_walk;
    friend struct std::hash<ptr>;

    template <class U> void take(ptr<U> &other) noexcept {
        value_ = other.value_;
        header_ = other.header_;
        other.value_ = nullptr;
        other.header_ = nullptr;
        touch();
    }

    T *value_ = nullptr;
    moat_object *header_ = nullptr;
};

// A public base for a class that needs ptr_to.
class self_aware {
  protected:
    self_aware() noexcept = default;
    self_aware(const self_aware &) noexcept {}
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it assigns nothing
    self_aware &operator=(const self_aware &) noexcept {
        return *this;
    }
    ~self_aware() = default;

  private:
    template <class U> friend ptr<U> ptr_to(U *object) noexcept;
    friend class collector;

    moat_object *moat_header_ = nullptr;
};

// A ptr from a plain pointer, such as `this`. It is null in the constructor, once the object is
// dying or has been found to be garbage, and if collector::make did not make it.
template <class T> ptr<T> ptr_to(T *object) noexcept {
    const self_aware *base = object;
    ptr<T> result;
    if (base != nullptr && moat_object_try_retain(base->moat_header_) != nullptr) {
        result.value_ = object;
        result.header_ = base->moat_header_;
    }
    return result;
}

// Owns a collector. Its end frees all garbage; the other objects stay valid.
class collector {
  public:
    explicit collector(unsigned flags = 0) : collector_(moat_collector_create(flags)) {
        detail::check(collector_ != nullptr ? 0 : errno, "moat_collector_create");
    }
    collector(const collector &) = delete;
    collector &operator=(const collector &) = delete;
    ~collector() {
        moat_collector_destroy(collector_);
    }

    template <class T, class... Arguments> ptr<T> make(Arguments &&...arguments) {
        using value = typename std::remove_cv<T>::type;
        using cell = detail::cell<value>;
        std::unique_ptr<void, detail::free_block> block(
            alignof(cell) <= alignof(std::max_align_t)
                ? std::malloc(sizeof(cell))
                : ::aligned_alloc(alignof(cell), sizeof(cell)));
        if (!block) {
            detail::fail<std::bad_alloc>();
        }
        cell *made = ::new (block.get()) cell;
        value *object = ::new (made->storage) value(std::forward<Arguments>(arguments)...);
        moat_object_init(block.release(), cell::type(), collector_);
        introduce(object, &made->header);
        ptr<T> result;
        result.value_ = object;
        result.header_ = &made->header;
        return result;
    }

    // Both return whether no suspect is left. Inside a destructor they do nothing, and give false.
    bool collect() {
        return is_done(moat_collector_collect(collector_), "moat_collector_collect");
    }
    bool step(std::chrono::nanoseconds time) {
        auto nanoseconds = static_cast<std::uint64_t>(time.count() > 0 ? time.count() : 0);
        return is_done(moat_collector_step(collector_, nanoseconds), "moat_collector_step");
    }
    void suspect_all() noexcept {
        moat_collector_suspect_all(collector_);
    }
    std::size_t count() const noexcept {
        return moat_collector_count(collector_);
    }
    void write_dot(int descriptor) {
        detail::check(moat_collector_write_dot(collector_, descriptor), "moat_collector_write_dot");
    }
    operator moat_collector *() const noexcept {
        return collector_;
    }

  private:
    static void introduce(self_aware *object, moat_object *header) noexcept {
        object->moat_header_ = header;
    }
    static void introduce(const void *, moat_object *) noexcept {}
    static bool is_done(int result, const char *call) {
        detail::check(result == EAGAIN || result == EBUSY ? 0 : result, call);
        return result == 0;
    }

    moat_collector *collector_;
};

} // namespace moat

namespace std {
template <class T> struct hash<moat::ptr<T>> {
    size_t operator()(const moat::ptr<T> &pointer) const noexcept {
        return hash<T *>()(pointer.value_);
    }
};
} // namespace std

#endif
