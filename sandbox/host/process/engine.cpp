// The `process` back end: the host's side of the mailbox.
#include "../../guest/process/turns.h"
#include "../fork_lock.hpp"
#include "child.hpp"
#include "image.hpp"

#include <algorithm>
#include <list>
#include <pthread.h>
#include <sys/mman.h>

namespace moat::detail {
namespace {

using std::chrono::steady_clock;

// A child that is killed from outside wakes nobody, so a sleeping host looks this often.
constexpr std::chrono::milliseconds longest_sleep{10};

template <class T> T read_once(const T &shared) {
    return __atomic_load_n(&shared, __ATOMIC_RELAXED);
}

way_of_waiting way_for(waiting chosen) {
    if (chosen == waiting::adaptive) {
        return WAIT_ADAPTIVELY;
    }
    return chosen == waiting::spin ? WAIT_SPINNING : WAIT_SLEEPING;
}

std::string describe_signal(word number) {
    const char *name = number < NSIG ? sigabbrev_np(static_cast<int>(number)) : nullptr;
    return name == nullptr ? "it got a signal" : "it got SIG" + std::string(name);
}

class process_engine;

// Never destroyed, because a sandbox may be a global.
std::list<process_engine *> &all_engines() {
    static auto *engines = new std::list<process_engine *>;
    return *engines;
}

class process_engine final : public engine {
  public:
    process_engine(core &served, const moat_process_module &module)
        : engine(served), module_(module), region_bytes_(HEAP_START + served.options.memory_limit) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, [] { pthread_atfork(nullptr, nullptr, leave_all_to_parent); });
        const auto lock = lock_shared_state();
        listed_ = all_engines().insert(all_engines().end(), this);
    }

    ~process_engine() override {
        release();
        const auto lock = lock_shared_state();
        all_engines().erase(listed_);
    }

    void start(time_point deadline) override {
        release();
        const descriptor program = open_program(owner, module_);
        {
            const auto lock = lock_shared_state();
            const descriptor region = map_region();
            child_.start(owner, program, region);
        }
        waiter first = {WAIT_SLEEPING, 0};
        if (!await_turn(first, deadline) || read_once(box_->message) != MESSAGE_READY) {
            throw sandbox_error(failure::cannot_start, "the sandbox of " +
                                                           std::string(owner.name.name) +
                                                           " did not start: " + cause_of_death());
        }
        if (read_once(box_->words[1]) != MOAT_BINDINGS_VERSION) {
            fail(failure::cannot_start, "the sandbox's program is of another version");
        }
        // Whatever the child says here, the window covers the same memory of the host.
        region_in_child_ = read_once(box_->words[0]);
        owner.memory = {region_in_child_ + STACK_START, region_bytes_ - STACK_START,
                        reinterpret_cast<char *>(box_) + STACK_START};
    }

    word call(std::uint32_t request, const word *words, std::size_t count,
              time_point deadline) override {
        for (std::size_t index = 0; index < count; index++) {
            __atomic_store_n(&box_->words[index], words[index], __ATOMIC_RELAXED);
        }
        box_->number = request;
        const std::uint32_t depth = open_requests_++;
        for (std::uint32_t message = exchange(MESSAGE_REQUEST, deadline);
             message != MESSAGE_RESULT;) {
            word result = 0;
            if (!answer(read_once(box_->number), box_->words, MOAT_MOST_WORDS, result)) {
                unwind(depth, deadline);
            }
            box_->words[0] = result;
            message = exchange(MESSAGE_ANSWER, deadline);
        }
        close_request(depth);
        return read_once(box_->words[0]);
    }

    std::size_t read_unshared(word address, void *to, std::size_t bytes) override {
        const std::size_t copied = copy(parcel_in_child(), address, bytes);
        std::memcpy(to, box_->parcel, copied);
        __asm__ volatile("" ::: "memory"); // the compiler must not fetch it a second time
        return copied;
    }

    std::size_t write_unshared(word address, const void *from, std::size_t bytes) override {
        std::memcpy(box_->parcel, from, std::min<std::size_t>(bytes, PARCEL_BYTES));
        return copy(address, parcel_in_child(), bytes);
    }

    void halt() noexcept override {
        child_.end();
    }

    bool has_died() const override {
        return child_.has_ended();
    }

  private:
    // A forked worker must neither keep its parent's children alive nor see their memory.
    static void leave_all_to_parent() {
        for (process_engine *each : all_engines()) {
            each->child_.let_go();
            each->box_ = nullptr;
            each->abandon();
        }
    }

    // With its size sealed, the child cannot make an access of the host fault.
    descriptor map_region() {
        descriptor file(memfd_create("moat_sandbox", MFD_CLOEXEC | MFD_ALLOW_SEALING),
                        "make shared memory");
        if (ftruncate(file.number(), static_cast<off_t>(region_bytes_)) != 0 ||
            fcntl(file.number(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
            fail_to_start("size its shared memory");
        }
        void *mapped =
            mmap(nullptr, region_bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
        if (mapped == MAP_FAILED) {
            fail_to_start("map its shared memory");
        }
        box_ = static_cast<mailbox *>(mapped);
        if (madvise(mapped, region_bytes_, MADV_DONTFORK) != 0) {
            fail_to_start("keep its memory from forks");
        }
        madvise(mapped, region_bytes_, MADV_DONTDUMP); // a dump would fill every page of it
        waiter_ = {way_for(owner.options.waiting), 0};
        box_->waiting = waiter_.way;
        open_requests_ = 0;
        return file;
    }

    void release() noexcept {
        child_.end();
        auto lock = lock_shared_state();
        child_.let_go();
        mailbox *const box = std::exchange(box_, nullptr);
        lock.unlock();
        if (box != nullptr) {
            munmap(box, region_bytes_);
        }
    }

    // False if the child is dead.
    bool await_turn(waiter &style, time_point deadline) {
        if (spin_for_turn(box_, TURN_OF_HOST, &style)) {
            return true;
        }
        for (;;) {
            const std::chrono::nanoseconds left = deadline - steady_clock::now();
            const timespec most = {
                0, std::clamp<std::chrono::nanoseconds>(left, {}, longest_sleep).count()};
            if (sleep_for_turn(box_, TURN_OF_HOST, &most)) {
                return true;
            }
            if (child_.has_ended()) {
                return has_turn(box_, TURN_OF_HOST);
            }
            if (left.count() <= 0) {
                stop_at_deadline();
            }
        }
    }

    // Gives MESSAGE_RESULT or MESSAGE_CALLBACK.
    std::uint32_t exchange(message sent, time_point deadline) {
        box_->message = sent;
        pass_turn(box_, TURN_OF_CHILD);
        if (await_turn(waiter_, deadline)) {
            const std::uint32_t received = read_once(box_->message);
            if (received == MESSAGE_RESULT || received == MESSAGE_CALLBACK) {
                return received;
            }
            if (received == MESSAGE_NO_MEMORY) {
                stop_at_memory_limit();
            }
        }
        stop_as_crashed(cause_of_death());
    }

    void close_request(std::uint32_t depth) {
        open_requests_ = depth;
        if (read_once(box_->number) != depth) {
            stop_as_crashed("it left a callback by longjmp, or answered the wrong call");
        }
    }

    [[noreturn]] void unwind(std::uint32_t depth, time_point deadline) {
        const std::exception_ptr thrown = take_thrown();
        if (!is_stopped()) {
            if (exchange(MESSAGE_UNWIND, deadline) != MESSAGE_RESULT) {
                stop_as_crashed("it went on after a callback had thrown");
            }
            close_request(depth);
        }
        std::rethrow_exception(thrown);
    }

    std::string cause_of_death() {
        const bool has_spoken = has_turn(box_, TURN_OF_HOST);
        const siginfo_t status = child_.end();
        std::string cause = "it ended";
        if (has_spoken) {
            cause = read_once(box_->message) == MESSAGE_SIGNAL
                        ? describe_signal(read_once(box_->words[0]))
                        : "it sent a message that makes no sense";
        } else if (status.si_pid != 0) {
            cause = status.si_code == CLD_EXITED
                        ? "it exited with status " + std::to_string(status.si_status)
                        : describe_signal(status.si_status);
        }
        const std::string printed = child_.last_words();
        return printed.empty() ? cause : cause + ", after it printed: " + printed;
    }

    word parcel_in_child() const {
        return region_in_child_ + offsetof(mailbox, parcel);
    }

    std::size_t copy(word to, word from, std::size_t bytes) {
        const word words[] = {to, from, std::min<word>(bytes, PARCEL_BYTES)};
        return std::min(owner.call(MOAT_COPY, words, 3), words[2]);
    }

    const moat_process_module &module_;
    const std::size_t region_bytes_;
    std::list<process_engine *>::iterator listed_;
    child child_;
    mailbox *box_ = nullptr;
    word region_in_child_ = 0;
    waiter waiter_{};
    std::uint32_t open_requests_ = 0;
};

} // namespace

back_end back_end_of(const moat_process_module &module) {
    return back_end_with<process_engine>(module, false);
}

} // namespace moat::detail
