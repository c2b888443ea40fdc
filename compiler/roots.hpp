// A pointer's root is the one that it was derived from: the last that was not made by arithmetic,
// such as an argument, a loaded value or a variable's address.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Instructions.h>

namespace moat {

using namespace llvm;

bool is_plain_pointer(const Value *value);
// The operand that `pointer` was made from by arithmetic, or nullptr.
Value *derived_from(Value *pointer);

class Roots {
  public:
    // Adds instructions to the function as roots are asked for, but leaves its blocks as they are.
    explicit Roots(Function &function);

    Value *of(Value *pointer);

    // Whether `place` is a local variable whose root is kept beside it, as in unoptimised code.
    bool follows(const Value *place) const {
        return companions_.contains(place);
    }

  private:
    Value *source_of(Value *pointer) const;
    void find_derived(ArrayRef<Instruction *> merges);
    void find_sources(ArrayRef<Instruction *> merges);
    void follow_variables(Function &function);
    Value *root_of_source(Value *source);

    // A merge is a phi or a select. Its source is the one root of all its operands, or else itself.
    DenseMap<Value *, Value *> sources_;
    // The merges that have an operand that is not its own root.
    SmallPtrSet<Value *, 16> derived_;
    DenseMap<Value *, Value *> roots_;
    SmallVector<Instruction *> unfinished_;
    DenseMap<const Value *, AllocaInst *> companions_;
};

} // namespace moat
