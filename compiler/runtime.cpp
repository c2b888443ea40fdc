#include "runtime.hpp"

#include <llvm/IR/Intrinsics.h>

namespace moat {

static FunctionType *type_for(Type *result, ArrayRef<Value *> arguments) {
    SmallVector<Type *> types;
    for (Value *argument : arguments) {
        types.push_back(argument->getType());
    }
    return FunctionType::get(result, types, false);
}

CallInst *Runtime::call(IRBuilderBase &builder, StringRef name, Type *result,
                        ArrayRef<Value *> arguments) {
    FunctionCallee callee = module_.getOrInsertFunction(name, type_for(result, arguments));
    auto *function = cast<Function>(callee.getCallee());
    function->addFnAttr(Attribute::NoUnwind);
    function->addFnAttr(Attribute::NonLazyBind);
    return builder.CreateCall(callee, arguments);
}

Function *Runtime::shared_function(const Twine &name, FunctionType *type) {
    Function *function = Function::Create(type, GlobalValue::LinkOnceODRLinkage, name, module_);
    function->setVisibility(GlobalValue::HiddenVisibility);
    function->setComdat(module_.getOrInsertComdat(function->getName()));
    function->addFnAttr(Attribute::NoInline);
    function->addFnAttr(Attribute::NoUnwind);
    function->setUWTableKind(UWTableKind::Default);
    BasicBlock::Create(module_.getContext(), "", function);
    return function;
}

CallInst *Runtime::call_aside(IRBuilderBase &builder, StringRef name, Type *result,
                              ArrayRef<Value *> arguments, Caller caller) {
    std::string thunk_name = name.str() + ".";
    SmallVector<Value *> given;
    for (Value *argument : arguments) {
        thunk_name += argument != nullptr ? '1' : '0';
        if (argument != nullptr) {
            given.push_back(argument);
        }
    }

    Function *thunk = module_.getFunction(thunk_name);
    if (thunk == nullptr) {
        thunk = shared_function(thunk_name, type_for(result, given));
        thunk->setCallingConv(CallingConv::PreserveMost);
        IRBuilder<> inside(&thunk->getEntryBlock());
        SmallVector<Value *> all;
        Argument *next = thunk->arg_begin();
        for (Value *argument : arguments) {
            all.push_back(argument != nullptr ? static_cast<Value *>(next++) : inside.getInt64(0));
        }
        if (caller == Caller::appended) {
            all.push_back(
                inside.CreateIntrinsic(Intrinsic::returnaddress, {}, {inside.getInt32(0)}));
        }
        CallInst *answer = call(inside, name, result, all);
        result->isVoidTy() ? inside.CreateRetVoid() : inside.CreateRet(answer);
    }

    CallInst *made = builder.CreateCall(thunk, given);
    made->setCallingConv(CallingConv::PreserveMost);
    made->addFnAttr(Attribute::NoMerge); // each keeps its own line
    return made;
}

Value *Runtime::shadow_base(Function &function) {
    Value *&base = bases_[&function];
    if (base == nullptr) {
        BasicBlock &entry = function.getEntryBlock();
        IRBuilder<> builder(&entry, entry.begin());
        Type *word = builder.getInt64Ty();
        LoadInst *load = builder.CreateLoad(word, module_.getOrInsertGlobal("__moat_shadow", word));
        load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(module_.getContext(), {}));
        base = load;
    }
    return base;
}

} // namespace moat
