// The `wasm` back end. A module runs on its own stack and a callback on the host's, so a trap drops
// only the module's frames.
#include "../engine.hpp"
#include "signals.hpp"
#include "space.hpp"
#include "stacks.hpp"

#include <algorithm>

namespace moat::detail {
namespace {

class wasm_engine;

enum class ending { returned, trapped, deadline, memory_limit, no_alarm, thrown };

struct open_call {
    wasm_engine *engine;
    time_point deadline;
    void *host_stack = nullptr;
    ending end = ending::returned;
    const char *reason = nullptr; // of a trap
    std::uint32_t callback_words = 0;
};

// Null while the thread runs a callback. Signal handlers read it, so it must need no allocation.
[[gnu::tls_model("initial-exec")]] thread_local open_call *volatile running;
[[gnu::tls_model("initial-exec")]] thread_local bool accepts_faults;

[[noreturn]] void leave(ending end, const char *reason = nullptr) {
    running->end = end;
    running->reason = reason;
    moat_return_to(running->host_stack);
}

// The alarm is set only while a module runs, so it never interrupts a system call of the host.
bool resume(open_call &call) {
    running = &call;
    return call.deadline == no_deadline || set_alarm(call.deadline);
}

void suspend(const open_call &call) {
    running = nullptr;
    if (call.deadline != no_deadline) {
        clear_alarm();
    }
}

class wasm_engine final : public engine {
  public:
    wasm_engine(core &served, const moat_wasm_module &code) : engine(served), module(code) {
        watch_for_faults();
    }

    ~wasm_engine() override {
        module.stop(space.instance());
    }

    void start(time_point deadline) override {
        module.stop(space.instance());
        space.wipe();
        free_stack_ = space.instance();
        run(module.start, 0, deadline);
        words_ = owner.find(space.instance()->words, MOAT_MOST_WORDS * sizeof(word));
        if (words_ == nullptr) {
            stop_as_crashed("it wants its arguments outside its memory");
        }
    }

    word call(std::uint32_t request, const word *words, std::size_t count,
              time_point deadline) override {
        for (std::size_t index = 0; index < count; index++) {
            std::memcpy(words_ + index * sizeof(word), &words[index], sizeof(word));
            __asm__ volatile(""); // a call of memcpy would cost more than this loop
        }
        return run(module.serve, request, deadline);
    }

    void grow_to(word bytes) {
        constexpr word most = word{4} << 30;
        if (bytes > std::min<word>(owner.options.memory_limit, most) || !space.open_up_to(bytes)) {
            leave(ending::memory_limit);
        }
        owner.memory = space.window_of(bytes);
    }

    word call_host(std::uint32_t callback, std::uint32_t words) {
        open_call &call = *running;
        call.callback_words = words;
        void *const free_before = free_stack_;
        const word result =
            moat_call_on_stack(&call, callback, reinterpret_cast<void (*)()>(answer_on_host_stack),
                               call.host_stack, &free_stack_);
        free_stack_ = free_before;
        if (call.end != ending::returned) {
            moat_return_to(call.host_stack);
        }
        return result;
    }

    const moat_wasm_module &module;
    wasm_space space;

  private:
    static word answer_on_host_stack(open_call &call, word callback) {
        suspend(call);
        wasm_engine &self = *call.engine;
        const window &memory = self.owner.memory;
        const char *words = self.owner.find(call.callback_words, 0);
        const word room = words == nullptr
                              ? 0
                              : (memory.first + memory.size - call.callback_words) / sizeof(word);
        word result = 0;
        if (call.end != ending::returned) {
            return result; // the alarm has shut the memory
        }
        if (!self.answer(callback, words, room, result)) {
            call.end = ending::thrown;
        } else if (!resume(call)) {
            call.end = ending::no_alarm;
        }
        return result;
    }

    word run(word (*function)(moat_wasm_instance *, word), word argument, time_point deadline) {
        if (!accepts_faults) {
            accept_faults_in_this_thread();
            accepts_faults = true;
        }
        moat_wasm_instance &instance = *space.instance();
        void *const outer_catcher = instance.catcher;
        const std::uint32_t outer_stack =
            instance.stack_pointer == nullptr ? 0 : *instance.stack_pointer;
        instance.catcher = nullptr; // longjmp must not cross the host's frames

        open_call call{this, deadline};
        word result = 0;
        if (resume(call)) {
            result = moat_call_on_stack(&instance, argument, reinterpret_cast<void (*)()>(function),
                                        free_stack_, &call.host_stack);
        } else {
            call.end = ending::no_alarm;
        }
        suspend(call);

        instance.catcher = outer_catcher;
        if (call.end != ending::returned) {
            if (instance.stack_pointer != nullptr) {
                *instance.stack_pointer = outer_stack;
            }
            report(call);
        }
        return result;
    }

    [[noreturn]] void report(const open_call &call) {
        switch (call.end) {
        case ending::thrown:
            std::rethrow_exception(take_thrown());
        case ending::deadline:
            stop_at_deadline();
        case ending::memory_limit:
            stop_at_memory_limit();
        case ending::no_alarm:
            stop_as_crashed("the kernel gave no timer for its deadline; see RLIMIT_SIGPENDING");
        default:
            stop_as_crashed(call.reason);
        }
    }

    void *free_stack_ = nullptr; // where the next call's frames begin
    char *words_ = nullptr;
};

} // namespace

bool on_wasm_fault(const void *address, ucontext_t &context) {
    open_call *call = running;
    if (call == nullptr || !call->engine->space.could_be_reached(address)) {
        return false;
    }
    if (call->end != ending::deadline) {
        call->end = ending::trapped;
        call->reason = "it reached outside its memory, or its stack overflowed";
    }
    redirect(context, call->host_stack);
    return true;
}

// Only the module's own code may be dropped at any instruction: other code may be a signal handler
// of the host, or the dynamic linker. If it is libc's memmove, shutting the memory ends it.
void on_wasm_alarm(ucontext_t &context) {
    open_call *call = running;
    if (call == nullptr || std::chrono::steady_clock::now() < call->deadline) {
        return;
    }
    call->end = ending::deadline;
    const char *instruction = instruction_of(context);
    const moat_wasm_module &module = call->engine->module;
    if (instruction >= module.code_start && instruction < module.code_end) {
        redirect(context, call->host_stack);
    } else {
        call->engine->space.shut();
    }
}

back_end back_end_of(const moat_wasm_module &module) {
    return back_end_with<wasm_engine>(module, true);
}

extern "C" {

std::uint64_t moat_wasm_call_host(std::uint32_t callback, std::uint32_t words) {
    return running->engine->call_host(callback, words);
}

moat_wasm_instance *moat_wasm_current() {
    return running->engine->space.instance();
}

void moat_wasm_grow_to(std::uint64_t bytes) {
    running->engine->grow_to(bytes);
}

void moat_wasm_trap(const char *reason) {
    leave(ending::trapped, reason);
}
}

} // namespace moat::detail
