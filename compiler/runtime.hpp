// The library's side of moat/checked_code.h, as one module sees it.
#pragma once

#include "moat/checked_code.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

namespace moat {

using namespace llvm;

class Runtime {
  public:
    explicit Runtime(Module &module)
        : module_(module), is_x86_(Triple(module.getTargetTriple()).isX86()) {}

    // A plain call. The function is declared by the types of the arguments.
    CallInst *call(IRBuilderBase &builder, StringRef name, Type *result,
                   ArrayRef<Value *> arguments);

    enum class Caller { omitted, appended };
    // Adds code to a thunk that may return at once. It gets the thunk's `arguments`.
    using Shortcut = function_ref<void(IRBuilderBase &, ArrayRef<Value *>)>;
    // A call through a thunk that leaves the registers alone and has few arguments, so that it
    // costs the code around it little. A nullptr in `arguments` stands for a word of zero.
    CallInst *call_aside(IRBuilderBase &builder, StringRef name, Type *result,
                         ArrayRef<Value *> arguments, Caller caller, Shortcut shortcut = {});

    // A field of moat_tables.
    Value *table(IRBuilderBase &builder, Type *type, std::size_t offset);
    // MOAT_FARTHEST less the room at `address`, which is a number. Unless it `is_mapped`, any
    // number.
    Value *used_at(IRBuilderBase &builder, Value *address, bool is_mapped);
    // The moat_long_object for any number.
    Value *long_object_at(IRBuilderBase &builder, Value *address);

    // A function that each program or library has once.
    Function *shared_function(const Twine &name, FunctionType *type);

  private:
    Value *index_of(IRBuilderBase &builder, Value *address, unsigned shift) const;

    Module &module_;
    bool is_x86_;
    DenseMap<Function *, Value *> bases_;
};

} // namespace moat
