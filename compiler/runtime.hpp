// The library's side of moat/checked_code.h, as one module sees it.
#pragma once

#include "moat/checked_code.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace moat {

using namespace llvm;

class Runtime {
  public:
    explicit Runtime(Module &module) : module_(module) {}

    // A plain call. The function is declared by the types of the arguments.
    CallInst *call(IRBuilderBase &builder, StringRef name, Type *result,
                   ArrayRef<Value *> arguments);

    enum class Caller { omitted, appended };
    // A call that leaves the registers alone and has few arguments, so that it costs the code
    // around it little. A nullptr in `arguments` stands for a word of zero.
    CallInst *call_aside(IRBuilderBase &builder, StringRef name, Type *result,
                         ArrayRef<Value *> arguments, Caller caller);

    // __moat_shadow, loaded at the function's start.
    Value *shadow_base(Function &function);

    // A function that each program or library has once.
    Function *shared_function(const Twine &name, FunctionType *type);

  private:
    Module &module_;
    DenseMap<Function *, Value *> bases_;
};

} // namespace moat
