#ifndef MOAT_SANDBOX_SANDBOX_HPP
#define MOAT_SANDBOX_SANDBOX_HPP

#include <moat/sandbox/span.hpp>

#include <string_view>

namespace moat {

namespace detail {

struct inside;

template <class Library, class BackEnd, class = void> inline constexpr bool has_module = false;
template <class Library, class BackEnd>
inline constexpr bool
    has_module<Library, BackEnd, std::void_t<decltype(Library::moat_module(BackEnd()))>> = true;

template <class Library, class BackEnd> back_end back_end_for() {
    static_assert(has_module<Library, BackEnd>,
                  "moat: the library was not bound for this back end. moat::wasm needs "
                  "`moat sandbox bind --sources DIR`; the others are moat::process and moat::none");
    return back_end_of(Library::moat_module(BackEnd()));
}

} // namespace detail

// What does not depend on the library. One thread at a time may use a sandbox and its pointers.
class sandbox_base {
  public:
    // The memory is zeroed.
    template <class T> owned<T> make(std::size_t count = 1) const {
        const detail::word address =
            held()->allocate(count, size_of<T>(), detail::alignment_of<T>());
        return {core_, detail::decode<T *>(*held(), address).span(count)};
    }

    template <class T> owned<T> copy(const T *data, std::size_t count) const {
        owned<T> memory = make<T>(count);
        memory.copy_from(data, count);
        return memory;
    }

    owned<char> copy_string(std::string_view text) const {
        owned<char> memory = make<char>(text.size() + 1);
        memory.copy_from(text.data(), text.size());
        return memory;
    }

    // For what the library got from malloc and leaves to its caller.
    template <class Pointer> void free(const Pointer &pointer) const {
        static_assert(!detail::is_scoped<Pointer>, "moat: this frees itself. Use release() first");
        const detail::word address = detail::encode<const void *>(*held(), pointer);
        held()->call(MOAT_FREE, &address, 1);
    }

    // The library's own sizeof(T).
    template <class T> std::size_t size_of() const {
        return detail::size_in<T>(held()->back.is_narrow);
    }

    // Calls must end by then, until the next set_deadline or reset.
    void set_deadline(std::chrono::steady_clock::time_point when) {
        held()->set_deadline(when);
    }

    // False once a call was cut short, and for a process sandbox after fork.
    bool is_usable() const {
        return core_ != nullptr && core_->is_usable();
    }

    // Makes it as new. All pointers into it become stale.
    void reset() {
        held()->reset();
    }

  protected:
    explicit sandbox_base(std::shared_ptr<detail::core> owner) : core_(std::move(owner)) {}
    sandbox_base(sandbox_base &&) = default;
    sandbox_base &operator=(sandbox_base &&other) noexcept {
        const sandbox_base old(std::exchange(core_, std::move(other.core_)));
        return *this;
    }
    ~sandbox_base() {
        if (core_ != nullptr) {
            core_->close();
        }
    }

    const std::shared_ptr<detail::core> &held() const {
        if (core_ == nullptr) {
            detail::fail(failure::misuse, "a sandbox was used after it was moved from");
        }
        return core_;
    }

    friend struct detail::inside;
    std::shared_ptr<detail::core> core_;
};

struct detail::inside {
    static const std::shared_ptr<core> &of(const sandbox_base &sandbox) {
        return sandbox.held();
    }
};

// A sandbox on whichever back end. `sandbox->function(arguments)` calls the library.
template <class Library> class any_sandbox : public sandbox_base {
  public:
    const Library *operator->() const {
        held();
        return &functions_;
    }

  protected:
    explicit any_sandbox(std::shared_ptr<detail::core> owner) : sandbox_base(std::move(owner)) {
        functions_.moat_core = core_.get();
    }

  private:
    Library functions_;
};

template <class Library, class BackEnd> class sandbox : public any_sandbox<Library> {
  public:
    explicit sandbox(sandbox_options options = {})
        : any_sandbox<Library>(std::make_shared<detail::core>(
              Library::moat_library, detail::back_end_for<Library, BackEnd>(),
              std::move(options))) {}
};

} // namespace moat

#endif
