#include "fork_lock.hpp"

#include <moat/sandbox/pool.hpp>

namespace moat::detail {

pool::pool(library bound, back_end kind, sandbox_options options, std::size_t most_idle)
    : name_(bound), back_(kind), options_(std::move(options)), most_idle_(most_idle) {}

pool::~pool() {
    for (const std::shared_ptr<core> &each : idle_) {
        each->close();
    }
}

std::shared_ptr<core> pool::take() {
    auto lock = lock_shared_state();
    if (idle_.empty()) {
        lock.unlock();
        return std::make_shared<core>(name_, back_, options_);
    }
    std::shared_ptr<core> found = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    if (!found->is_usable()) {
        found->reset();
    }
    return found;
}

// The reset comes now, so that an idle sandbox holds nothing of a request.
void pool::give_back(std::shared_ptr<core> used) noexcept {
    const auto has_room = [this] { return idle_.size() < most_idle_; };
    try {
        auto lock = lock_shared_state();
        if (has_room()) {
            lock.unlock();
            used->reset();
            lock.lock();
            if (has_room()) {
                idle_.push_back(std::move(used));
                return;
            }
        }
    } catch (...) { // NOLINT(bugprone-empty-catch): take() will meet the cause, and report it
    }
    used->close();
}

} // namespace moat::detail
