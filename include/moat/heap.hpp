// Private heaps and handles for C++11 and later.
#ifndef MOAT_HEAP_HPP
#define MOAT_HEAP_HPP

#include <moat.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <limits>
#include <new>
#include <system_error>
#include <type_traits>
#include <utility>

namespace moat {

namespace detail {

// Without exceptions, a failure aborts.
template <class Error, class... Arguments> [[noreturn]] void fail(Arguments... arguments) {
#if defined(__cpp_exceptions)
    throw Error(arguments...);
#else
    static_cast<void>(Error(arguments...));
    std::abort();
#endif
}

inline void check(int error, const char *call) {
    if (error != 0) {
        fail<std::system_error>(std::error_code(error, std::generic_category()), call);
    }
}

} // namespace detail

// Owns a private heap. Its blocks go with it, without their destructors, so whatever lives in it
// must end first. If a thread still uses it then, it is left alive.
class heap {
  public:
    explicit heap(const char *name, const char *options = nullptr)
        : heap_(moat_heap_create(name, options)) {
        detail::check(heap_ != nullptr ? 0 : errno, "moat_heap_create");
    }
    heap(heap &&other) noexcept : heap_(other.heap_) {
        other.heap_ = nullptr;
    }
    heap &operator=(heap &&other) noexcept {
        std::swap(heap_, other.heap_);
        return *this;
    }
    ~heap() {
        if (heap_ != nullptr) {
            moat_heap_destroy(heap_);
        }
    }

    void set(const char *options) {
        detail::check(heap_ != nullptr ? moat_set(heap_, options) : EINVAL, "moat_set");
    }
    void protect(moat_access access) {
        detail::check(moat_heap_protect(heap_, access), "moat_heap_protect");
    }
    void conceal() {
        detail::check(moat_heap_conceal(heap_), "moat_heap_conceal");
    }
    operator moat_heap *() const noexcept {
        return heap_;
    }

  private:
    moat_heap *heap_;
};

// While it lives, this thread's malloc and new draw on the heap.
class heap_scope {
  public:
    explicit heap_scope(moat_heap *heap) noexcept : before_(moat_heap_use(heap)) {}
    heap_scope(const heap_scope &) = delete;
    heap_scope &operator=(const heap_scope &) = delete;
    ~heap_scope() {
        moat_heap_use(before_);
    }

  private:
    moat_heap *before_;
};

// Gives a heap one access while it lives, and another when it ends. It holds for all threads.
class access_scope {
  public:
    access_scope(moat_heap *heap, moat_access inside, moat_access afterwards)
        : heap_(heap), afterwards_(afterwards) {
        detail::check(moat_heap_protect(heap, inside), "moat_heap_protect");
    }
    access_scope(const access_scope &) = delete;
    access_scope &operator=(const access_scope &) = delete;
    ~access_scope() {
        moat_heap_protect(heap_, afterwards_);
    }

  private:
    moat_heap *heap_;
    moat_access afterwards_;
};

// Keeps a container's elements in one heap, whichever heap the thread uses. A container keeps its
// heap when it is assigned to, and takes it along when it is swapped.
template <class T> class allocator {
  public:
    using value_type = T;
    using propagate_on_container_swap = std::true_type;

    explicit allocator(moat_heap *heap) noexcept : heap_(heap) {}
    template <class U> allocator(const allocator<U> &other) noexcept : heap_(other.get_heap()) {}

    T *allocate(std::size_t count) {
        if (count > std::numeric_limits<std::size_t>::max() / sizeof(T)) {
            detail::fail<std::bad_array_new_length>();
        }
        void *block = moat_heap_alloc(heap_, count * sizeof(T), alignof(T));
        if (block == nullptr) {
            detail::fail<std::bad_alloc>();
        }
        return static_cast<T *>(block);
    }
    void deallocate(T *block, std::size_t count) noexcept {
        moat_free_sized(block, count * sizeof(T));
    }
    moat_heap *get_heap() const noexcept {
        return heap_;
    }

  private:
    moat_heap *heap_;
};

template <class T, class U>
bool operator==(const allocator<T> &first, const allocator<U> &second) noexcept {
    return first.get_heap() == second.get_heap();
}

template <class T, class U>
bool operator!=(const allocator<T> &first, const allocator<U> &second) noexcept {
    return !(first == second);
}

// A pointer into a block that reads as null once the block is freed. It does not keep it alive.
template <class T> class handle {
  public:
    handle() noexcept = default;
    explicit handle(T *pointer)
        : handle_(moat_handle_of(const_cast<void *>(static_cast<const volatile void *>(pointer)))) {
        detail::check(pointer == nullptr || handle_.generation != 0 ? 0 : errno, "moat_handle_of");
    }

    T *get() const noexcept {
        return static_cast<T *>(moat_handle_get(handle_));
    }
    explicit operator bool() const noexcept {
        return get() != nullptr;
    }

  private:
    moat_handle handle_{};
};

} // namespace moat

#endif
