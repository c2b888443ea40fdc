#include "variables.hpp"

#include "accesses.hpp"
#include "roots.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

namespace moat {

static const GlobalVariable *global_at(const Value *root) {
    const auto *call = dyn_cast<IntrinsicInst>(root);
    if (call != nullptr && call->getIntrinsicID() == Intrinsic::threadlocal_address) {
        root = call->getArgOperand(0);
    }
    return dyn_cast<GlobalVariable>(root);
}

static std::optional<std::uint64_t> declared_size(const Value *root) {
    if (const auto *variable = dyn_cast<AllocaInst>(root)) {
        const auto size = variable->getAllocationSize(variable->getDataLayout());
        return size && !size->isScalable() ? std::optional(size->getFixedValue()) : std::nullopt;
    }
    if (const auto *argument = dyn_cast<Argument>(root); argument && argument->hasByValAttr()) {
        return argument->getPassPointeeByValueCopySize(argument->getParent()->getDataLayout());
    }
    const GlobalVariable *global = global_at(root);
    if (global == nullptr || !global->getValueType()->isSized()) {
        return std::nullopt;
    }
    return global->getDataLayout().getTypeAllocSize(global->getValueType());
}

std::uint64_t least_size(const Value *root) {
    return declared_size(root).value_or(0);
}

// Programs walk from one variable to the next in a section of their own.
bool stands_alone(const GlobalVariable &global) {
    return !global.isDeclaration() && !global.hasSection() && !global.hasImplicitSection() &&
           !GlobalValue::isInterposableLinkage(global.getLinkage());
}

// The loader may put a longer one of the program's in the place of a library's.
std::optional<std::uint64_t> exact_size(const Value *root) {
    const GlobalVariable *global = global_at(root);
    const bool is_sure = global == nullptr || (stands_alone(*global) &&
                                               (global->isDSOLocal() || global->isThreadLocal()));
    return is_sure ? declared_size(root) : std::nullopt;
}

static bool has_one_origin(const Value *merge) {
    SmallVector<const Value *> origins;
    getUnderlyingObjects(merge, origins, nullptr, 0);
    return origins.size() == 1;
}

bool needs_announcing(Value &variable) {
    SmallVector<Value *> pending = {&variable};
    SmallPtrSet<Value *, 16> seen;
    while (!pending.empty()) {
        Value *pointer = pending.pop_back_val();
        for (Use &use : pointer->uses()) {
            User *user = use.getUser();
            if (seen.contains(user)) {
                continue;
            }
            if (is_plain_pointer(user) &&
                (derived_from(user) == pointer ||
                 (isa<PHINode, SelectInst>(user) && has_one_origin(user)))) {
                seen.insert(user);
                pending.push_back(user);
            } else if (!stays_local(use)) {
                return true;
            }
        }
    }
    return false;
}

} // namespace moat
