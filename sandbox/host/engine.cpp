#include "entry.hpp"

#include <utility>

namespace moat::detail {

bool engine::answer(word callback, const void *words, std::size_t room, word &result) noexcept {
    try {
        const receiver target =
            callback < owner.callbacks_.size() ? owner.callbacks_[callback] : receiver();
        if (target.receive == nullptr) {
            stop_as_crashed("it called a callback that is not registered, or has left its scope");
        }
        if (!owner.takes_callbacks_) {
            stop_as_crashed("it called a callback while the host was allocating or copying");
        }
        if (target.word_count > room) {
            stop_as_crashed("the arguments of a callback lie outside its memory");
        }
        word copy[MOAT_MOST_WORDS];
        if (target.word_count != 0) {
            std::memcpy(copy, words, target.word_count * sizeof(word));
        }
        __asm__ volatile("" ::: "memory"); // the compiler must not fetch them a second time
        result = target.receive(target.target, owner, copy);
        if (owner.is_stopped_) {
            owner.fail_as_stopped(); // the callback caught the error of a call of its own
        }
        owner.keep_deadline();
        return true;
    } catch (...) {
        thrown_ = std::current_exception();
        return false;
    }
}

std::exception_ptr engine::take_thrown() noexcept {
    return std::exchange(thrown_, nullptr);
}

void engine::stop_as_crashed(const std::string &reason) {
    owner.stop(failure::crashed, "crashed: " + reason);
}

void engine::stop_at_deadline() {
    owner.stop(failure::deadline, "passed its deadline");
}

void engine::stop_at_memory_limit() {
    owner.stop(failure::memory_limit, "passed its memory limit of " +
                                          std::to_string(owner.options.memory_limit) + " bytes");
}

void engine::abandon() noexcept {
    owner.mark_stopped();
    if (owner.caller_.load(std::memory_order_relaxed) != &this_thread) { // which fork left behind
        owner.caller_.store(nullptr, std::memory_order_relaxed);
        owner.depth_ = 0;
    }
}

} // namespace moat::detail
