#include "signals.hpp"

#include "../engine.hpp"
#include "../fork_lock.hpp"

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <pthread.h>
#include <unistd.h>
#include <utility>

namespace moat::detail {
namespace {

// A host may put its own handler in front of ours, and pass faults on or not. Each time that we go
// in front again takes another function with its own successor, so the chain cannot be a ring.
constexpr std::size_t most_handlers = 8;
struct sigaction successors[most_handlers];
std::size_t handlers_used;

char alarm_mark;

void pass_on(struct sigaction &successor, siginfo_t *info, void *context) {
    const struct sigaction action = successor;
    const bool was_sent = info->si_code <= 0;
    if (action.sa_handler == SIG_IGN && was_sent) {
        return;
    }
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        std::signal(SIGSEGV, SIG_DFL); // a fault then happens again
        if (was_sent) {
            std::raise(SIGSEGV);
        }
        return;
    }
    if ((action.sa_flags & SA_RESETHAND) != 0) {
        successor.sa_handler = SIG_DFL;
    }
    if ((action.sa_flags & SA_SIGINFO) != 0) {
        action.sa_sigaction(SIGSEGV, info, context);
    } else {
        action.sa_handler(SIGSEGV);
    }
}

template <std::size_t Number> void handle(int /*signal*/, siginfo_t *info, void *context) {
    ucontext_t &interrupted = *static_cast<ucontext_t *>(context);
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &alarm_mark) {
        const int saved = errno;
        on_wasm_alarm(interrupted);
        errno = saved;
    } else if (info->si_code <= 0 || !on_wasm_fault(info->si_addr, interrupted)) {
        pass_on(successors[Number], info, context);
    }
}

using handler = void (*)(int, siginfo_t *, void *);
constexpr handler handlers[most_handlers] = {handle<0>, handle<1>, handle<2>, handle<3>,
                                             handle<4>, handle<5>, handle<6>, handle<7>};

// It has no destructor, since those of the program may still call a sandbox.
struct thread_timer {
    bool set(const itimerspec &times);

    timer_t id{};
    bool exists = false;
};

thread_local thread_timer timer;

struct timer_deleter {
    ~timer_deleter() {
        if (std::exchange(timer.exists, false)) {
            timer_delete(timer.id);
        }
    }
};

bool thread_timer::set(const itimerspec &times) {
    if (!exists) {
        thread_local const timer_deleter deleter;
        sigevent event{};
        event.sigev_notify = SIGEV_THREAD_ID;
        event.sigev_signo = SIGSEGV;
        event.sigev_value.sival_ptr = &alarm_mark;
        event._sigev_un._tid = gettid();
        exists = timer_create(CLOCK_MONOTONIC, &event, &id) == 0;
    }
    return exists && timer_settime(id, TIMER_ABSTIME, &times, nullptr) == 0;
}

} // namespace

void watch_for_faults() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { pthread_atfork(nullptr, nullptr, [] { timer.exists = false; }); });

    const auto lock = lock_shared_state();
    struct sigaction action{};
    sigaction(SIGSEGV, nullptr, &action);
    if (std::find(handlers, handlers + most_handlers, action.sa_sigaction) !=
        handlers + most_handlers) {
        return;
    }
    if (handlers_used == most_handlers) {
        fail(failure::cannot_start,
             "the program has replaced the sandbox's handler of SIGSEGV 8 times");
    }
    successors[handlers_used] = action;
    action.sa_sigaction = handlers[handlers_used++];
    action.sa_flags = (action.sa_flags & SA_NODEFER) | SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    if (sigaction(SIGSEGV, &action, nullptr) != 0) {
        fail_to_start("handle SIGSEGV");
    }
}

void accept_faults_in_this_thread() {
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
}

bool set_alarm(time_point when) noexcept {
    constexpr long second = 1'000'000'000;
    const long count = std::chrono::nanoseconds(when.time_since_epoch()).count();
    return timer.set({{0, second / 1000}, {count / second, count % second}});
}

void clear_alarm() noexcept {
    timer.set({});
}

} // namespace moat::detail
