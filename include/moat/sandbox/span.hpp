// Runs of elements in a sandbox. The host chooses their lengths, so those are not tainted.
#ifndef MOAT_SANDBOX_SPAN_HPP
#define MOAT_SANDBOX_SPAN_HPP

#include <moat/sandbox/fields.hpp>

namespace moat {

// It also acts as a pointer to its first element.
template <class T> class tainted_span : public detail::operations<tainted_span<T>, T *> {
    using element = std::remove_const_t<T>;
    // Bytes may be copied to and from bytes of any kind.
    using buffer =
        std::conditional_t<std::is_integral_v<T> &&
                               sizeof(std::conditional_t<std::is_integral_v<T>, T, int>) == 1,
                           void, element>;

  public:
    tainted_span() = default;
    tainted_span(tainted<T *> start, std::size_t count) : start_(start), count_(count) {}

    tainted<T *> load() const {
        return start_;
    }

    std::size_t size() const {
        return count_;
    }

    template <class Index> auto operator[](const Index &index) const {
        const detail::wide_int copy = detail::whole(index);
        require(copy >= 0 && copy < count_);
        return start_[static_cast<std::size_t>(copy)];
    }

    tainted_span span(std::size_t count) const {
        return subspan(0, count);
    }

    tainted_span subspan(std::size_t first, std::size_t count) const {
        require(first <= count_ && count <= count_ - first);
        return {start_ + first, count};
    }

    void copy_from(const buffer *data, std::size_t count) const {
        static_assert(!std::is_const_v<T>, "moat: this is const in the library");
        if (const std::size_t bytes = span(count).byte_count()) {
            const detail::place start = detail::untaint::get(start_);
            start.reach().write(start.address, data, bytes);
        }
    }

    // The validator sees the vector that is returned.
    template <class Validator>
    std::vector<element> verify(Validator &&validator,
                                detail::source_line where = detail::source_line()) const {
        byte_count();
        std::vector<element> copy(count_);
        copy_to(copy.data());
        if (!detail::accepts(validator, copy)) {
            detail::reject("a span", where);
        }
        return copy;
    }

    // Copies into the host's buffer, which has room for `room` elements. The validator sees that
    // pointer and size(). After any failure, the copy is erased.
    template <class Validator>
    void verify_into(buffer *data, std::size_t room, Validator &&validator,
                     detail::source_line where = detail::source_line()) const {
        if (count_ > room) {
            detail::fail(failure::misuse, "verify_into was given too little room for its span");
        }
        const std::size_t bytes = byte_count();
        try {
            copy_to(data);
            if (!detail::accepts(validator, static_cast<const element *>(data), count_)) {
                detail::reject("a span", where);
            }
        } catch (...) {
            if (bytes != 0) {
                std::memset(data, 0, bytes);
            }
            throw;
        }
    }

  private:
    static void require(bool is_inside) {
        if (!is_inside) {
            detail::fail(failure::bad_pointer, "an index or a count goes past the end of a span");
        }
    }

    // A length that no sandbox could hold is refused before the host allocates for it.
    std::size_t byte_count() const {
        static_assert(std::is_arithmetic_v<T> && !std::is_same_v<element, bool>,
                      "moat: only numbers of a fixed width are copied in bulk. Use span[index] for "
                      "structs, pointers, bools and moat::c_long");
        if (count_ == 0) {
            return 0;
        }
        const detail::place start = detail::untaint::get(start_);
        const detail::core &owner = start.reach();
        const std::size_t bytes = start.moved(count_, sizeof(T)).address - start.address;
        if (bytes > owner.options.memory_limit && owner.find(start.address, bytes) == nullptr) {
            owner.refuse(start.address, bytes);
        }
        return bytes;
    }

    void copy_to(void *data) const {
        if (const std::size_t bytes = byte_count()) {
            const detail::place start = detail::untaint::get(start_);
            start.reach().read(start.address, data, bytes);
        }
    }

    tainted<T *> start_;
    std::size_t count_ = 0;
};

// Memory in a sandbox, which is freed at the end of its scope. It may outlive the sandbox.
template <class T> class owned : public tainted_span<T> {
  public:
    owned() = default;
    owned(owned &&other) noexcept : owner_(std::move(other.owner_)) {
        view() = other.release();
    }
    owned &operator=(owned other) noexcept {
        std::swap(owner_, other.owner_);
        std::swap(view(), other.view());
        return *this;
    }
    ~owned() {
        const detail::place start = detail::untaint::get(this->load());
        if (start.is_current()) {
            start.owner->free_quietly(start.address);
        }
    }

    // For memory that the library takes over.
    tainted_span<T> release() noexcept {
        return std::exchange(view(), tainted_span<T>());
    }

  private:
    friend class sandbox_base;

    owned(std::shared_ptr<detail::core> owner, tainted_span<T> memory)
        : tainted_span<T>(memory), owner_(std::move(owner)) {}

    tainted_span<T> &view() {
        return *this;
    }

    std::shared_ptr<detail::core> owner_;
};

} // namespace moat

#endif
