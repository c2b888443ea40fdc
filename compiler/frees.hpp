// Where memory may be freed. Two instructions have the same epoch only if that cannot happen on the
// way from the one that dominates to the other.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Instructions.h>

namespace moat {

using namespace llvm;

// LLVM holds that a few libc functions free nothing, though they do. This takes that back, from
// their callers too.
void correct_nofree(Module &module);

// By itself, or by another thread that it may wait for.
bool may_free(const Instruction &instruction);

class Epochs {
  public:
    explicit Epochs(Function &function);

    const Value *before(const Instruction *instruction) const;

  private:
    DenseMap<const BasicBlock *, const Value *> at_start_;
    DenseMap<const BasicBlock *, SmallVector<const Instruction *, 2>> frees_;
};

} // namespace moat
