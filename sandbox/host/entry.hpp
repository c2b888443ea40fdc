#ifndef MOAT_SANDBOX_HOST_ENTRY_HPP
#define MOAT_SANDBOX_HOST_ENTRY_HPP

#include "engine.hpp"

#include <utility>

namespace moat::detail {

// Its address stands for the thread.
[[gnu::tls_model("initial-exec")]] inline thread_local char this_thread;

// Holds the sandbox for this thread. The library may call back only while its own code was asked
// for: anywhere else the host is in the middle of a copy or a destructor.
class core::entry {
  public:
    explicit entry(core &entered, bool takes_callbacks = false) : owner_(entered) {
        const void *inside = nullptr;
        // The acquire pairs with the release below.
        if (!owner_.caller_.compare_exchange_strong(inside, &this_thread,
                                                    std::memory_order_acquire) &&
            inside != &this_thread) {
            fail(failure::misuse,
                 "two threads used one sandbox at once. Use a sandbox_pool, or a lock");
        }
        owner_.depth_++;
        took_callbacks_ = std::exchange(owner_.takes_callbacks_, takes_callbacks);
    }
    entry(const entry &) = delete;
    entry &operator=(const entry &) = delete;
    ~entry() {
        owner_.takes_callbacks_ = took_callbacks_;
        if (--owner_.depth_ == 0) {
            owner_.caller_.store(nullptr, std::memory_order_release);
        }
    }

    // All requests under the outermost entry share one deadline.
    void start_clock() const {
        if (owner_.depth_ == 1) {
            owner_.call_deadline_ = owner_.is_timed() ? owner_.deadline_for_call() : no_deadline;
        } else {
            owner_.keep_deadline();
        }
    }

  private:
    core &owner_;
    bool took_callbacks_;
};

} // namespace moat::detail

#endif
