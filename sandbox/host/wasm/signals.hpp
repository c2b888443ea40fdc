// A wild access and a passed deadline both arrive as SIGSEGV, so the host gives up no other signal.
#ifndef MOAT_SANDBOX_HOST_WASM_SIGNALS_HPP
#define MOAT_SANDBOX_HOST_WASM_SIGNALS_HPP

#include <moat/sandbox/core.hpp>

#include <csignal>

namespace moat::detail {

// The engine's part. The first gives whether the fault was a sandbox's.
bool on_wasm_fault(const void *address, ucontext_t &context);
void on_wasm_alarm(ucontext_t &context);

// Puts a handler in front of the host's, unless one is there already.
void watch_for_faults();

// The kernel would end the process for a fault in a thread that blocks the signal.
void accept_faults_in_this_thread();

// This thread's alarm rings at `when`, and again each millisecond until it is cleared.
bool set_alarm(time_point when) noexcept;
void clear_alarm() noexcept;

} // namespace moat::detail

#endif
