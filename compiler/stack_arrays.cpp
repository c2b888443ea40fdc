#include "variables.hpp"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/Local.h>

namespace moat {

// clang also uses arrays of bytes for padding, and to fill a union up, as in std::string.
static bool has_array(Type *type) {
    constexpr unsigned longest_padding = 7;
    SmallVector<Type *> pending = {type};
    while (!pending.empty() && !pending.back()->isArrayTy()) {
        auto *record = dyn_cast<StructType>(pending.pop_back_val());
        if (record == nullptr) {
            continue;
        }
        for (Type *part : record->elements()) {
            const bool is_bytes = part->isArrayTy() && part->getArrayElementType()->isIntegerTy(8);
            const bool is_union = record->hasName() && record->getName().starts_with("union.");
            if (!is_bytes ||
                !((is_union && record != type) ||
                  (record->isPacked() && part->getArrayNumElements() <= longest_padding))) {
                pending.push_back(part);
            }
        }
    }
    return !pending.empty();
}

SmallVector<AllocaInst *> choose_stack_arrays(Function &function) {
    SmallVector<AllocaInst *> arrays;
    for (Instruction &each : instructions(function)) {
        auto *variable = dyn_cast<AllocaInst>(&each);
        if (variable != nullptr && !variable->getAllocatedType()->isScalableTy() &&
            (variable->isArrayAllocation() || has_array(variable->getAllocatedType())) &&
            (!exact_size(variable) || needs_announcing(*variable))) {
            arrays.push_back(variable);
        }
    }
    return arrays;
}

// The stack pointer before the function was called.
static Value *frame_of(IRBuilderBase &builder) {
    if (Triple(builder.GetInsertBlock()->getModule()->getTargetTriple()).isAArch64()) {
        return builder.CreateIntrinsic(Intrinsic::sponentry, {builder.getPtrTy()}, {});
    }
    Value *place =
        builder.CreateIntrinsic(Intrinsic::addressofreturnaddress, {builder.getPtrTy()}, {});
    return builder.CreateConstGEP1_64(builder.getPtrTy(), place, 1);
}

static void leave(IRBuilderBase &builder, Runtime &runtime, Value *low, Value *high) {
    low = low != nullptr ? low : Constant::getNullValue(builder.getPtrTy());
    runtime.call(builder, "__moat_leave", builder.getVoidTy(), {low, high, frame_of(builder)});
}

// Once the stack pointer has risen past an array of variable length, arguments may take its place.
// It may also be one that longjmp has left behind, in this call or an earlier.
static void leave_below_stack_pointer(Function &function, Runtime &runtime) {
    SmallVector<Instruction *> places = {&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()};
    for (Instruction &each : instructions(function)) {
        auto *call = dyn_cast<CallInst>(&each);
        if (call != nullptr &&
            (call->getIntrinsicID() == Intrinsic::stackrestore || call->canReturnTwice())) {
            places.push_back(call->getNextNode());
        }
    }
    for (Instruction *place : places) {
        IRBuilder<> builder(place);
        leave(builder, runtime, nullptr, builder.CreateStackSave());
    }
}

// Without its markers, an array shares its place with no other variable. So a record that longjmp
// or an exception has left behind stays true while the same function runs there.
static bool replace_markers(AllocaInst &array, Value *size, Runtime &runtime) {
    bool had_any = false;
    for (User *user : make_early_inc_range(array.users())) {
        auto *marker = dyn_cast<LifetimeIntrinsic>(user);
        if (marker == nullptr) {
            continue;
        }
        IRBuilder<> builder(marker);
        if (marker->getIntrinsicID() == Intrinsic::lifetime_start) {
            runtime.call(builder, "__moat_enter", builder.getVoidTy(),
                         {&array, size, frame_of(builder)});
            had_any = true;
        } else {
            leave(builder, runtime, &array, &array);
        }
        marker->eraseFromParent();
    }
    return had_any;
}

// One marker may stand for any of several variables. Then none can be relied on.
static void drop_unclear_markers(Function &function) {
    auto is_unclear = [](Instruction &each) {
        return each.isLifetimeStartOrEnd() && !isa<AllocaInst>(each.getOperand(1));
    };
    if (none_of(instructions(function), is_unclear)) {
        return;
    }
    for (Instruction &each : make_early_inc_range(instructions(function))) {
        if (each.isLifetimeStartOrEnd()) {
            each.eraseFromParent();
        }
    }
}

// Gives whether it lasts until the function ends.
static bool announce(AllocaInst &array, Runtime &runtime) {
    IRBuilder<> builder(&array);
    const std::uint64_t lead = lead_for(array.getAlign());
    const std::uint64_t element = array.getDataLayout().getTypeAllocSize(array.getAllocatedType());
    Value *count = builder.CreateZExtOrTrunc(array.getArraySize(), builder.getInt64Ty());
    Value *size = builder.CreateMul(count, builder.getInt64(element));
    Value *bytes = builder.CreateAdd(builder.CreateAnd(size, -std::uint64_t{MOAT_GRANULE}),
                                     builder.getInt64(lead + MOAT_GRANULE));
    AllocaInst *storage = builder.CreateAlloca(builder.getInt8Ty(), bytes);
    storage->setAlignment(Align(lead));
    Value *start = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), storage, lead);

    const bool has_markers = replace_markers(array, size, runtime);
    if (!has_markers) {
        runtime.call(builder, "__moat_enter", builder.getVoidTy(),
                     {start, size, frame_of(builder)});
    }
    DIBuilder debug(*array.getModule());
    replaceDbgDeclare(&array, storage, debug, DIExpression::ApplyOffset, static_cast<int>(lead));
    for (DbgVariableRecord *record : at::getDVRAssignmentMarkers(&array)) {
        record->setAddress(storage);
        record->setAddressExpression(DIExpression::prepend(
            record->getAddressExpression(), DIExpression::ApplyOffset, static_cast<int>(lead)));
    }
    storage->copyMetadata(array, {LLVMContext::MD_DIAssignID});
    array.replaceAllUsesWith(start);
    array.eraseFromParent();
    return !has_markers;
}

void announce_stack_arrays(Function &function, ArrayRef<AllocaInst *> arrays, Runtime &runtime) {
    if (arrays.empty()) {
        return;
    }
    // The library tells a running function by its frame, so it must keep one.
    function.removeFnAttr(Attribute::AlwaysInline);
    function.addFnAttr(Attribute::NoInline);
    drop_unclear_markers(function);
    if (!all_of(arrays, std::mem_fn(&AllocaInst::isStaticAlloca))) {
        leave_below_stack_pointer(function, runtime);
    }
    bool any_lasts = false;
    for (AllocaInst *array : arrays) {
        any_lasts |= announce(*array, runtime);
    }
    for (BasicBlock &block : function) {
        if (any_lasts && isa<ReturnInst, ResumeInst>(block.getTerminator())) {
            Instruction *last = block.getTerminatingMustTailCall();
            IRBuilder<> builder(last != nullptr ? last : block.getTerminator());
            leave(builder, runtime, nullptr, frame_of(builder));
        }
    }
}

} // namespace moat
