// What an instruction does to memory.
#pragma once

#include <llvm/IR/Instructions.h>

namespace moat {

using namespace llvm;

struct Access {
    Use *pointer;
    std::uint64_t bytes; // 0 if it has a `length`
    Value *length;       // of a copy or a fill that is long, or not constant
    unsigned flags;      // those of moat/checked_code.h
};

// A copy has two, and its source comes first.
SmallVector<Access, 2> accesses_of(Instruction &instruction);
// Whether all that happens to a pointer there is an access, or nothing that outlives the function.
bool stays_local(Use &use);

// Whether it is a pointer that a guarded libc function is going to follow.
bool is_for_libc(const Use &use);

// Rewrites masked accesses and vectors of addresses lane by lane, so that they need no checks of
// their own.
void split_lanes(Function &function);

} // namespace moat
