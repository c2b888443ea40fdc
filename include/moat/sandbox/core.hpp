// A sandbox without its types: memory by address, and calls by number.
#ifndef MOAT_SANDBOX_CORE_HPP
#define MOAT_SANDBOX_CORE_HPP

#include <moat/sandbox/error.hpp>
#include <moat/sandbox/modules.h>
#include <moat/sandbox/options.hpp>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

namespace moat::detail {

using word = std::uint64_t;
using time_point = std::chrono::steady_clock::time_point;

class core;
class engine;

// A shape is how a function pointer is called: a letter for the result, and one for each parameter.
struct library {
    const char *name;
    const char *shapes; // each is followed by a space
};

// Only the back ends that a program names are linked.
struct back_end {
    std::unique_ptr<engine> (*make)(core &owner, const void *module);
    const void *module;
    bool is_narrow; // pointers and longs have 32 bits
};
back_end back_end_of(const moat_none_module &module);
back_end back_end_of(const moat_wasm_module &module);
back_end back_end_of(const moat_process_module &module);

// The sandbox's addresses that the host can reach directly. They only grow, until a reset.
struct window {
    word first = 0;
    word size = 0;
    char *host = nullptr; // where `first` is mapped
};

struct receiver {
    word (*receive)(void *target, core &owner, const word *words) = nullptr;
    void *target = nullptr;
    std::size_t word_count = 0;
};

class core {
  public:
    core(library bound, back_end kind, sandbox_options chosen);
    ~core();

    const library name;
    const back_end back;
    const sandbox_options options;
    window memory;

    // Changes when the sandbox is reset or closed, which makes all pointers into it stale.
    std::uint32_t epoch() const {
        return epoch_.load(std::memory_order_relaxed);
    }

    char *find(word address, word bytes) const {
        const word offset = address - memory.first;
        return offset <= memory.size && bytes <= memory.size - offset ? memory.host + offset
                                                                      : nullptr;
    }

    void read(word address, void *to, std::size_t bytes) {
        const char *from = find(address, bytes);
        if (from == nullptr) {
            return read_elsewhere(address, to, bytes);
        }
        std::memcpy(to, from, bytes);
        __asm__ volatile("" ::: "memory"); // the compiler must not fetch it a second time
    }

    void write(word address, const void *from, std::size_t bytes) {
        char *to = find(address, bytes);
        if (to == nullptr) {
            return write_elsewhere(address, from, bytes);
        }
        std::memcpy(to, from, bytes);
    }

    std::string read_string(word address, std::size_t most_length);
    [[noreturn]] void refuse(word address, word bytes) const;

    word call(std::uint32_t request, const word *words, std::size_t count);
    word allocate(std::size_t count, std::size_t size, std::size_t alignment);
    void free_quietly(word address) noexcept;

    std::uint32_t shape_number(const char *shape) const;
    std::uint32_t add_callback(const char *shape, receiver target);
    void remove_callback(std::uint32_t callback) noexcept;

    void set_deadline(time_point when) {
        deadline_ = when;
        grace_ = std::chrono::milliseconds(100);
    }
    bool is_usable() const;
    void reset();
    void close() noexcept;

  private:
    friend class engine;
    class entry;

    [[noreturn]] void stop(failure kind, const std::string &text);
    [[noreturn]] void fail_as_stopped() const;
    void mark_stopped() noexcept;
    void forget() noexcept;
    bool is_timed() const {
        return options.time_limit.count() != 0 || deadline_ != time_point::max();
    }
    time_point deadline_for_call() const;
    void keep_deadline();

    void read_elsewhere(word address, void *to, std::size_t bytes);
    void write_elsewhere(word address, const void *from, std::size_t bytes);

    std::unique_ptr<engine> engine_;
    std::vector<receiver> callbacks_;
    time_point deadline_ = time_point::max();
    time_point call_deadline_ = time_point::max(); // of the outermost call in progress
    std::chrono::nanoseconds grace_{0};            // what is left for freeing after the deadline
    bool takes_callbacks_ = false;
    bool is_stopped_ = false;
    failure stopped_kind_ = failure::misuse;
    std::string why_stopped_; // empty unless a call was cut short
    std::atomic<std::uint32_t> epoch_{0};
    std::atomic<const void *> caller_{nullptr}; // stands for the thread that is inside
    unsigned depth_ = 0;
};

// An address in a sandbox. Nothing is known of it until it is used.
struct place {
    core *owner;
    word address;
    std::uint32_t epoch;

    bool is_current() const {
        return owner != nullptr && owner->epoch() == epoch;
    }

    core &reach() const {
        if (address == 0) {
            fail(failure::bad_pointer, "a null pointer from the sandbox was followed");
        }
        if (!is_current()) {
            fail(failure::misuse, "a pointer was used after its sandbox was reset or destroyed");
        }
        return *owner;
    }

    bool is_narrow() const {
        return reach().back.is_narrow;
    }

    template <class Count> place moved(Count count, std::size_t size) const {
        std::int64_t bytes = 0;
        place result = *this;
        if (__builtin_mul_overflow(count, size, &bytes) ||
            __builtin_add_overflow(address, bytes, &result.address)) {
            fail(failure::bad_pointer, "an offset from a sandbox's pointer overflows");
        }
        return result;
    }
};

} // namespace moat::detail

#endif
