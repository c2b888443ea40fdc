// A sandbox's life, its calls and its table of callbacks.
#include "entry.hpp"

#include <algorithm>
#include <utility>

namespace moat::detail {
namespace {

using std::chrono::steady_clock;

// The library decides how deep calls and callbacks nest, and the host's stack pays for it.
constexpr unsigned most_depth = 32;
constexpr std::size_t least_memory = std::size_t{1} << 20;
constexpr std::size_t most_memory = std::size_t{1} << 40;

} // namespace

core::core(library bound, back_end kind, sandbox_options chosen)
    : name(bound), back(kind), options(std::move(chosen)) {
    if (options.memory_limit < least_memory || options.memory_limit > most_memory) {
        fail(failure::misuse, "a sandbox's memory_limit must be from 1 MiB to 1 TiB");
    }
    if (options.time_limit.count() < 0) {
        fail(failure::misuse, "a sandbox's time_limit must be from 0 to 292 years");
    }
    engine_ = back.make(*this, back.module);
    engine_->start(deadline_for_call());
}

core::~core() {
    engine_.reset(); // while the rest is whole, because a fork may reach it through the engine
}

time_point core::deadline_for_call() const {
    if (!is_timed()) {
        return no_deadline;
    }
    const time_point now = steady_clock::now();
    if (deadline_ <= now) {
        fail(failure::deadline, "the sandbox's deadline had passed before the call");
    }
    const bool limit_is_first =
        options.time_limit.count() != 0 && options.time_limit < deadline_ - now;
    return limit_is_first ? now + options.time_limit : deadline_;
}

void core::keep_deadline() {
    if (call_deadline_ != no_deadline && steady_clock::now() >= call_deadline_) {
        stop(failure::deadline, "passed its deadline");
    }
}

word core::call(std::uint32_t request, const word *words, std::size_t count) {
    const entry held(*this, request == MOAT_CALL_POINTER || request >= MOAT_FIRST_FUNCTION);
    if (is_stopped_) {
        fail_as_stopped();
    }
    if (depth_ > most_depth) {
        stop(failure::crashed, "crashed: calls and callbacks nest more than 32 deep");
    }
    held.start_clock();
    return engine_->call(request, words, count, call_deadline_);
}

word core::allocate(std::size_t count, std::size_t size, std::size_t alignment) {
    const word most =
        back.is_narrow ? std::min<word>(options.memory_limit, INT32_MAX) : options.memory_limit;
    word bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > most) {
        fail(failure::memory_limit, "the host asked for more than the sandbox's memory limit");
    }
    const word words[] = {std::max<word>(bytes, 1), alignment};
    const word address = call(MOAT_ALLOCATE, words, 2);
    if (address == 0) {
        fail(failure::memory_limit, "the sandbox has no memory left");
    }
    if (find(address, bytes) == nullptr) {
        stop(failure::crashed, "crashed: its malloc gave an address outside its memory");
    }
    return address;
}

// If this ends the sandbox, the next call says why.
void core::free_quietly(word address) noexcept {
    if (is_stopped_) {
        return;
    }
    const time_point chosen = deadline_;
    const time_point start = chosen != no_deadline ? steady_clock::now() : time_point();
    deadline_ = std::max(chosen, start + grace_);
    try {
        call(MOAT_FREE, &address, 1);
    } catch (...) { // NOLINT(bugprone-empty-catch): a destructor is calling
    }
    deadline_ = chosen;
    if (chosen != no_deadline) {
        const time_point end = steady_clock::now();
        grace_ -= end - std::clamp(chosen, start, end);
    }
}

std::uint32_t core::shape_number(const char *shape) const {
    const std::size_t length = std::strlen(shape);
    std::uint32_t number = 0;
    for (const char *next = name.shapes; *next != '\0'; next = std::strchr(next, ' ') + 1) {
        if (std::strncmp(next, shape, length) == 0 && next[length] == ' ') {
            return number;
        }
        number++;
    }
    fail(failure::misuse, "the bound header has no pointer to a function of this type");
}

std::uint32_t core::add_callback(const char *shape, receiver target) {
    const std::uint32_t first = shape_number(shape) * MOAT_CALLBACKS_OF_A_SHAPE;
    const std::uint32_t end = first + MOAT_CALLBACKS_OF_A_SHAPE;
    callbacks_.resize(std::max<std::size_t>(callbacks_.size(), end));
    for (std::uint32_t number = first; number < end; number++) {
        if (callbacks_[number].receive == nullptr) {
            callbacks_[number] = target;
            return number;
        }
    }
    fail(failure::misuse, "a sandbox can have at most 16 callbacks of one type at once");
}

void core::remove_callback(std::uint32_t callback) noexcept {
    callbacks_[callback] = {};
}

void core::mark_stopped() noexcept {
    is_stopped_ = true;
    why_stopped_.clear();
    memory = {};
}

void core::stop(failure kind, const std::string &text) {
    mark_stopped(); // first, in case the text cannot be made
    why_stopped_ = text;
    stopped_kind_ = kind;
    engine_->halt();
    throw sandbox_error(kind, "the sandbox of " + std::string(name.name) + " " + text);
}

void core::fail_as_stopped() const {
    if (why_stopped_.empty()) {
        fail(failure::misuse,
             "this sandbox was destroyed, could not start again, or belongs to the "
             "process that forked this one. Call reset(), or make a new one");
    }
    throw sandbox_error(stopped_kind_, "the sandbox of " + std::string(name.name) +
                                           " needs reset(), because earlier it " + why_stopped_);
}

bool core::is_usable() const {
    return !is_stopped_ && !engine_->has_died();
}

void core::forget() noexcept {
    epoch_.fetch_add(1, std::memory_order_relaxed);
    callbacks_.clear();
    deadline_ = no_deadline;
    mark_stopped();
}

void core::reset() {
    const entry held(*this);
    if (depth_ != 1) {
        fail(failure::misuse, "a sandbox cannot be reset from inside its own callback");
    }
    forget();
    call_deadline_ = deadline_for_call();
    engine_->start(call_deadline_);
    is_stopped_ = false;
}

// Inside a callback the engine is still in use. The callback keeps this core, and so the engine.
void core::close() noexcept {
    forget();
    if (depth_ == 0) {
        engine_.reset();
    }
}

} // namespace moat::detail
