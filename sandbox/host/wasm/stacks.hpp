// Calls on another stack, which can be given up at any instruction.
#ifndef MOAT_SANDBOX_HOST_WASM_STACKS_HPP
#define MOAT_SANDBOX_HOST_WASM_STACKS_HPP

#include <cstdint>
#include <ucontext.h>

#pragma GCC visibility push(hidden)
extern "C" {

// Calls function(first, second) with its stack at `top`. `*left` gets the end of the stack that is
// left: what lies below it is free.
std::uint64_t moat_call_on_stack(void *first, std::uint64_t second, void (*function)(), void *top,
                                 void **left);

// Returns from the moat_call_on_stack that gave `left`.
[[noreturn]] void moat_return_to(void *left);
}
#pragma GCC visibility pop

namespace moat::detail {

const char *instruction_of(const ucontext_t &context);

// Makes a signal handler return into moat_return_to(left).
void redirect(ucontext_t &context, void *left);

} // namespace moat::detail

#endif
