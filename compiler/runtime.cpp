#include "runtime.hpp"

#include <llvm/IR/InlineAsm.h>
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

static SmallVector<Value *> spread(Function &thunk, ArrayRef<Value *> arguments, Value *absent) {
    SmallVector<Value *> all;
    Argument *next = thunk.arg_begin();
    for (Value *argument : arguments) {
        all.push_back(argument != nullptr ? next++ : absent);
    }
    return all;
}

static CallInst *call_thunk(IRBuilderBase &builder, Function *thunk, ArrayRef<Value *> arguments) {
    thunk->setCallingConv(CallingConv::PreserveMost);
    CallInst *call = builder.CreateCall(thunk, arguments);
    call->setCallingConv(CallingConv::PreserveMost);
    return call;
}

static void give(IRBuilderBase &builder, CallInst *answer) {
    answer->getType()->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(answer);
}

// The shortcut is a function of its own, so that it saves only the registers that it uses.
CallInst *Runtime::call_aside(IRBuilderBase &builder, StringRef name, Type *result,
                              ArrayRef<Value *> arguments, Caller caller, Shortcut shortcut) {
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
        IRBuilder<> inside(&thunk->getEntryBlock());
        Function *rest = thunk;
        if (shortcut) {
            shortcut(inside, spread(*thunk, arguments, nullptr));
            rest = shared_function(thunk_name + ".rest", thunk->getFunctionType());
            CallInst *jump =
                call_thunk(inside, rest, to_vector_of<Value *>(make_pointer_range(thunk->args())));
            jump->setTailCallKind(CallInst::TCK_MustTail);
            give(inside, jump);
            inside.SetInsertPoint(&rest->getEntryBlock());
        }
        SmallVector<Value *> all = spread(*rest, arguments, inside.getInt64(0));
        if (caller == Caller::appended) {
            all.push_back(
                inside.CreateIntrinsic(Intrinsic::returnaddress, {}, {inside.getInt32(0)}));
        }
        give(inside, call(inside, name, result, all));
    }

    CallInst *made = call_thunk(builder, thunk, given);
    made->addFnAttr(Attribute::NoMerge); // each keeps its own line
    return made;
}

Value *Runtime::table(IRBuilderBase &builder, Type *type, std::size_t offset) {
    Value *tables = module_.getOrInsertGlobal(
        "__moat_tables", ArrayType::get(builder.getInt8Ty(), sizeof(moat_tables)));
    LoadInst *load =
        builder.CreateLoad(type, builder.CreatePtrAdd(tables, builder.getInt64(offset)));
    load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(module_.getContext(), {}));
    return load;
}

Value *Runtime::index_of(IRBuilderBase &builder, Value *address, unsigned shift) const {
    const unsigned spare_bits = 64 - (is_x86_ ? MOAT_X86_ADDRESS_BITS : MOAT_ARM_ADDRESS_BITS);
    if (is_x86_) { // where two shifts would be folded into a mask that takes a register
        const std::string code = "shl $$" + std::to_string(spare_bits) + ", $0; shr $$" +
                                 std::to_string(spare_bits + shift) + ", $0";
        CallInst *shifts = builder.CreateCall(
            InlineAsm::get(type_for(address->getType(), address), code, "=r,0,~{flags}", false),
            address);
        shifts->setDoesNotAccessMemory();
        return shifts;
    }
    return builder.CreateLShr(builder.CreateShl(address, spare_bits), spare_bits + shift);
}

Value *Runtime::used_at(IRBuilderBase &builder, Value *address, bool is_mapped) {
    Function *function = builder.GetInsertBlock()->getParent();
    Value *&base = bases_[function];
    if (base == nullptr) {
        // A thunk has one use for it, and few registers.
        BasicBlock *block = function->getName().starts_with("__moat_") ? builder.GetInsertBlock()
                                                                       : &function->getEntryBlock();
        IRBuilder<> start(block, block->begin());
        base = table(start, builder.getPtrTy(), offsetof(moat_tables, shadow));
    }
    Value *granule = is_mapped && is_x86_ ? builder.CreateLShr(address, MOAT_GRANULE_SHIFT)
                                          : index_of(builder, address, MOAT_GRANULE_SHIFT);
    Value *place = builder.CreateGEP(builder.getInt16Ty(), base, granule);
    // Volatile, because link-time optimisation would not think that free changes it.
    Value *entry = builder.CreateAlignedLoad(builder.getInt16Ty(), place, Align(2), true);
    return builder.CreateAdd(builder.CreateZExt(entry, address->getType()),
                             builder.CreateAnd(address, MOAT_LINE - 1));
}

Value *Runtime::long_object_at(IRBuilderBase &builder, Value *address) {
    Value *objects = table(builder, builder.getPtrTy(), offsetof(moat_tables, long_objects));
    return builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), sizeof(moat_long_object)), objects,
                             index_of(builder, address, MOAT_UNIT_SHIFT));
}

} // namespace moat
