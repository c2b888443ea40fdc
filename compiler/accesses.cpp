#include "accesses.hpp"

#include "moat/checked_code.h"
#include "roots.hpp"

#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

namespace moat {

static void add_typed(SmallVectorImpl<Access> &accesses, Instruction &instruction, unsigned operand,
                      Type *type, unsigned flags) {
    const TypeSize bytes = instruction.getDataLayout().getTypeStoreSize(type);
    if (!bytes.isScalable() && bytes != 0 && bytes <= MOAT_LONGEST_ACCESS) {
        accesses.push_back({&instruction.getOperandUse(operand), bytes, nullptr, flags});
    }
}

static void add_bytes(SmallVectorImpl<Access> &accesses, MemIntrinsic &call) {
    const auto *constant = dyn_cast<ConstantInt>(call.getLength());
    if (constant != nullptr && constant->isZero()) {
        return;
    }
    const bool is_short = constant != nullptr && constant->getValue().ule(MOAT_LONGEST_ACCESS);
    const std::uint64_t bytes = is_short ? constant->getZExtValue() : 0;
    Value *length = is_short ? nullptr : call.getLength();
    if (auto *copy = dyn_cast<MemTransferInst>(&call)) {
        accesses.push_back({&copy->getRawSourceUse(), bytes, length, MOAT_READS | MOAT_COPIES});
    }
    accesses.push_back({&call.getRawDestUse(), bytes, length, MOAT_WRITES});
}

SmallVector<Access, 2> accesses_of(Instruction &instruction) {
    SmallVector<Access, 2> accesses;
    if (isa<LoadInst>(instruction)) {
        add_typed(accesses, instruction, 0, instruction.getType(), MOAT_READS);
    } else if (isa<StoreInst>(instruction)) {
        add_typed(accesses, instruction, 1, instruction.getOperand(0)->getType(), MOAT_WRITES);
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
        add_typed(accesses, instruction, 0, instruction.getOperand(1)->getType(),
                  MOAT_WRITES | (instruction.use_empty() ? 0 : MOAT_READS));
    } else if (auto *call = dyn_cast<MemIntrinsic>(&instruction)) {
        add_bytes(accesses, *call);
    } else if (auto *other = dyn_cast<CallBase>(&instruction)) {
        for (unsigned index = 0; index < other->arg_size(); index++) {
            if (other->isByValArgument(index)) {
                add_typed(accesses, instruction, index, other->getParamByValType(index),
                          MOAT_READS);
            }
        }
    }
    if (!all_of(accesses, [](const Access &each) { return is_plain_pointer(*each.pointer); })) {
        accesses.clear();
    }
    return accesses;
}

// A distance, a comparison or the low bits cannot turn back into the pointer.
static bool loses_the_address(User *user) {
    using namespace PatternMatch;
    constexpr unsigned page = 4096;
    const APInt *mask = nullptr;
    return isa<ICmpInst, TruncInst>(user) ||
           match(user, m_Sub(m_PtrToInt(m_Value()), m_PtrToInt(m_Value()))) ||
           (match(user, m_And(m_Value(), m_APInt(mask))) && mask->ult(page));
}

bool stays_local(Use &use) {
    auto *user = dyn_cast<Instruction>(use.getUser());
    if (user == nullptr) {
        return false;
    }
    if (isa<PtrToIntInst>(user)) {
        return all_of(user->users(), loses_the_address);
    }
    if (const auto *call = dyn_cast<IntrinsicInst>(user)) {
        return isa<MemIntrinsic>(call) || call->isAssumeLikeIntrinsic() ||
               call->getIntrinsicID() == Intrinsic::prefetch;
    }
    return isa<ICmpInst, LoadInst>(user) ||
           any_of(accesses_of(*user), [&](const Access &each) { return each.pointer == &use; });
}

bool is_for_libc(const Use &use) {
    static const StringSet<> names = {
        "bcmp",    "bcopy",   "bzero",       "explicit_bzero", "fgets",    "fputs",    "fread",
        "fwrite",  "gets",    "memccpy",     "memchr",         "memcmp",   "memcpy",   "memmove",
        "mempcpy", "memset",  "pread",       "pread64",        "puts",     "pwrite",   "pwrite64",
        "read",    "recv",    "recvfrom",    "send",           "sendto",   "snprintf", "sprintf",
        "stpcpy",  "stpncpy", "strcasecmp",  "strcat",         "strchr",   "strcmp",   "strcpy",
        "strdup",  "strlen",  "strncasecmp", "strncat",        "strncmp",  "strncpy",  "strndup",
        "strnlen", "strrchr", "strstr",      "vsnprintf",      "vsprintf", "wcscat",   "wcscpy",
        "wcslen",  "wcsncat", "wcsncpy",     "wmemcpy",        "wmemmove", "wmemset",  "write"};
    const auto *call = dyn_cast<CallBase>(use.getUser());
    const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || !callee->isDeclaration() || use.getOperandNo() >= callee->arg_size()) {
        return false;
    }
    StringRef name = callee->getName();
    if (name.consume_back("_chk")) {
        name.consume_front("__");
    }
    return names.contains(name);
}

static Value *lane_of(IRBuilderBase &builder, Value *value, unsigned lane) {
    if (!value->getType()->isVectorTy()) {
        return value;
    }
    Value *known = findScalarElement(value, lane);
    return known != nullptr ? known : builder.CreateExtractElement(value, lane);
}

static void split_addresses(GetElementPtrInst &addresses, FixedVectorType &type) {
    IRBuilder<> builder(&addresses);
    Value *result = PoisonValue::get(&type);
    for (unsigned lane = 0; lane < type.getNumElements(); lane++) {
        SmallVector<Value *> indices;
        for (Value *index : addresses.indices()) {
            indices.push_back(lane_of(builder, index, lane));
        }
        Value *base = lane_of(builder, addresses.getPointerOperand(), lane);
        Value *address = builder.CreateGEP(addresses.getSourceElementType(), base, indices);
        result = builder.CreateInsertElement(result, address, lane);
    }
    addresses.replaceAllUsesWith(result);
    addresses.eraseFromParent();
}

// The operands are (pointers, alignment, mask, others) or (values, pointers, alignment, mask).
static void split_masked(IntrinsicInst &call, bool stores) {
    Value *result = call.getArgOperand(stores ? 0 : 3);
    Value *pointers = call.getArgOperand(stores ? 1 : 0);
    Value *mask = call.getArgOperand(stores ? 3 : 2);
    auto *type = dyn_cast<FixedVectorType>(result->getType());
    if (type == nullptr || type->getElementType()->isIntegerTy(1)) {
        return;
    }
    Type *element = type->getElementType();
    for (unsigned lane = 0; lane < type->getNumElements(); lane++) {
        IRBuilder<> builder(&call);
        BasicBlock *skipping = call.getParent();
        Instruction *end = SplitBlockAndInsertIfThen(lane_of(builder, mask, lane), &call, false);
        builder.SetInsertPoint(end);
        Value *address = pointers->getType()->isVectorTy()
                             ? lane_of(builder, pointers, lane)
                             : builder.CreateConstGEP1_64(element, pointers, lane);
        if (stores) {
            builder.CreateAlignedStore(lane_of(builder, result, lane), address, Align());
            continue;
        }
        Value *loaded = builder.CreateAlignedLoad(element, address, Align());
        Value *filled = builder.CreateInsertElement(result, loaded, lane);
        PHINode *joined = IRBuilder<>(&call).CreatePHI(type, 2);
        joined->addIncoming(filled, end->getParent());
        joined->addIncoming(result, skipping);
        result = joined;
    }
    if (!stores) {
        call.replaceAllUsesWith(result);
    }
    call.eraseFromParent();
    RecursivelyDeleteTriviallyDeadInstructions(pointers);
}

void split_lanes(Function &function) {
    SmallVector<WeakVH> calls;
    for (Instruction &each : make_early_inc_range(instructions(function))) {
        auto *type = dyn_cast<FixedVectorType>(each.getType());
        if (type != nullptr && isa<GetElementPtrInst>(each)) {
            split_addresses(cast<GetElementPtrInst>(each), *type);
        } else if (isa<IntrinsicInst>(each)) {
            calls.push_back(&each);
        }
    }
    for (Value *each : calls) {
        auto *call = cast_or_null<IntrinsicInst>(each);
        const Intrinsic::ID id = call != nullptr ? call->getIntrinsicID() : 0;
        if (id == Intrinsic::masked_load || id == Intrinsic::masked_gather) {
            split_masked(*call, false);
        } else if (id == Intrinsic::masked_store || id == Intrinsic::masked_scatter) {
            split_masked(*call, true);
        }
    }
}

} // namespace moat
