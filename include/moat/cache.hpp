// Discardable blocks and caches for C++11 and later.
#ifndef MOAT_CACHE_HPP
#define MOAT_CACHE_HPP

#include <moat/cache.h>
#include <moat/heap.hpp>

#include <chrono>
#include <cstring>
#include <exception>
#include <memory>
#include <string>

namespace moat {

namespace detail {

inline std::uint64_t count_of(std::chrono::milliseconds time, const char *call) {
    check(time.count() < 0 ? EINVAL : 0, call);
    return static_cast<std::uint64_t>(time.count());
}

// Carries an exception round the C code that calls a builder.
template <class Build> struct builder {
    Build &build;
    std::exception_ptr thrown;

    static int run(void *contents, std::size_t size, void *context) noexcept {
        builder &self = *static_cast<builder *>(context);
#if defined(__cpp_exceptions)
        try {
            self.build(contents, size);
        } catch (...) {
            self.thrown = std::current_exception();
            return ECANCELED;
        }
#else
        self.build(contents, size);
#endif
        return 0;
    }
};

} // namespace detail

// Owns a discardable block. If that is still pinned when this ends, it is left alive.
class discardable {
    struct unpin {
        moat_discardable *block;
        void operator()(void *) const noexcept {
            moat_discardable_unpin(block);
        }
    };
    struct destroy {
        void operator()(moat_discardable *block) const noexcept {
            moat_discardable_destroy(block);
        }
    };

  public:
    // Points to the contents, and keeps them while it lives.
    using pinned = std::unique_ptr<void, unpin>;

    explicit discardable(std::size_t size, std::chrono::milliseconds idle = {})
        : block_(moat_discardable_create(size, detail::count_of(idle, "moat_discardable_create"))) {
        detail::check(block_ ? 0 : errno, "moat_discardable_create");
    }

    // Null if the contents are gone.
    pinned try_pin() {
        void *contents = moat_discardable_pin(block_.get(), nullptr, nullptr);
        detail::check(contents != nullptr || errno == ENODATA ? 0 : errno, "moat_discardable_pin");
        return pinned(contents, unpin{block_.get()});
    }

    // Calls build(void *contents, std::size_t size) if they are gone. To fail, it throws.
    template <class Build> pinned pin(Build &&build) {
        detail::builder<Build> builder{build, nullptr};
        void *contents = moat_discardable_pin(block_.get(), &detail::builder<Build>::run, &builder);
        if (builder.thrown) {
            std::rethrow_exception(builder.thrown);
        }
        detail::check(contents != nullptr ? 0 : errno, "moat_discardable_pin");
        return pinned(contents, unpin{block_.get()});
    }

    // False while it is pinned.
    bool drop() noexcept {
        return moat_discardable_drop(block_.get()) == 0;
    }

  private:
    std::unique_ptr<moat_discardable, destroy> block_;
};

// A number, or a reference to a key's bytes for the length of a call.
class cache_key {
  public:
    cache_key(const void *bytes, std::size_t size) noexcept : bytes_(bytes), size_(size) {}
    cache_key(const char *text) noexcept : cache_key(text, std::strlen(text)) {}
    cache_key(const std::string &text) noexcept : cache_key(text.data(), text.size()) {}
    // Equal numbers are equal keys, whatever their types.
    template <class Number, class = typename std::enable_if<std::is_integral<Number>::value>::type>
    cache_key(Number number) noexcept
        : number_(static_cast<std::uint64_t>(number)), is_number_(true) {}

    const void *bytes() const noexcept {
        return is_number_ ? &number_ : bytes_;
    }
    std::size_t size() const noexcept {
        return is_number_ ? sizeof number_ : size_;
    }

  private:
    const void *bytes_ = nullptr;
    std::size_t size_ = 0;
    std::uint64_t number_ = 0;
    bool is_number_ = false;
};

// Owns a cache of objects. Their destructors may run on any thread.
template <class T> class cache {
    struct unpin {
        const moat_cache_entry *entry;
        void operator()(T *) const noexcept {
            moat_cache_unpin(entry);
        }
    };
    struct destroy {
        void operator()(moat_cache *ended) const noexcept {
            moat_cache_destroy(ended);
        }
    };

  public:
    // Points to a value, and keeps it while it lives. It may outlive the cache.
    using pinned = std::unique_ptr<T, unpin>;

    explicit cache(std::size_t budget, std::chrono::milliseconds idle = {},
                   std::chrono::milliseconds lifetime = {}) {
        moat_cache_options options{};
        options.budget = budget;
        options.idle_ms = detail::count_of(idle, "moat_cache_create");
        options.lifetime_ms = detail::count_of(lifetime, "moat_cache_create");
        options.dispose = [](void *value, void *) { delete static_cast<T *>(value); };
        cache_.reset(moat_cache_create(&options, sizeof options));
        detail::check(cache_ ? 0 : errno, "moat_cache_create");
    }

    // `size` is all the memory that the value owns. If it does not fit, the result is null and
    // `value` is left as it was.
    pinned put(cache_key key, std::unique_ptr<T> &&value, std::size_t size = sizeof(T)) {
        return put<T>(key, std::move(value), size);
    }

    // For a pointer of another type, which must not be converted before it is known to fit.
    template <typename U>
    pinned put(cache_key key, std::unique_ptr<U> &&value, std::size_t size = sizeof(T)) {
        static_assert(std::is_convertible<U *, T *>::value, "the value must be a T");
        const moat_cache_entry *entry = nullptr;
        void *address =
            const_cast<typename std::remove_cv<T>::type *>(static_cast<T *>(value.get()));
        int error =
            value ? moat_cache_put(cache_.get(), key.bytes(), key.size(), address, size, &entry)
                  : EINVAL;
        detail::check(error == ENOSPC ? 0 : error, "moat_cache_put");
        return pinned(error == 0 ? value.release() : nullptr, unpin{entry});
    }

    // Null if there is none.
    pinned pin(cache_key key) {
        const moat_cache_entry *entry = moat_cache_pin(cache_.get(), key.bytes(), key.size());
        detail::check(entry != nullptr || errno == ENOENT ? 0 : errno, "moat_cache_pin");
        return pinned(entry != nullptr ? static_cast<T *>(entry->value) : nullptr, unpin{entry});
    }

    bool remove(cache_key key) {
        int error = moat_cache_remove(cache_.get(), key.bytes(), key.size());
        detail::check(error == ENOENT ? 0 : error, "moat_cache_remove");
        return error == 0;
    }

    void clear() {
        detail::check(moat_cache_clear(cache_.get()), "moat_cache_clear");
    }

    moat_cache_stats stats() const {
        moat_cache_stats result{};
        detail::check(moat_cache_read_stats(cache_.get(), &result, sizeof result),
                      "moat_cache_read_stats");
        return result;
    }

  private:
    std::unique_ptr<moat_cache, destroy> cache_;
};

} // namespace moat

#endif
