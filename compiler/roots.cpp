#include "roots.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace moat {

bool is_plain_pointer(const Value *value) {
    return value->getType()->isPointerTy() && value->getType()->getPointerAddressSpace() == 0;
}

Value *derived_from(Value *pointer) {
    if (auto *step = dyn_cast<GEPOperator>(pointer)) {
        return step->getPointerOperand();
    }
    if (auto *frozen = dyn_cast<FreezeInst>(pointer)) {
        return frozen->getOperand(0);
    }
    auto *call = dyn_cast<IntrinsicInst>(pointer);
    bool passes_through = call != nullptr && (call->getIntrinsicID() == Intrinsic::ptrmask ||
                                              call->isLaunderOrStripInvariantGroup());
    return passes_through ? call->getArgOperand(0) : nullptr;
}

static Value *without_arithmetic(Value *pointer) {
    while (Value *operand = derived_from(pointer)) {
        pointer = operand;
    }
    return pointer;
}

static bool is_merge(const Value *value) {
    return isa<PHINode, SelectInst>(value) && is_plain_pointer(value);
}

static User::op_range choices_of(Instruction *merge) {
    return {merge->op_begin() + (isa<SelectInst>(merge) ? 1 : 0), merge->op_end()};
}

Roots::Roots(Function &function) {
    SmallVector<Instruction *> merges;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function)) {
        for (Instruction &each : *block) {
            if (is_merge(&each)) {
                merges.push_back(&each);
            }
        }
    }
    find_sources(merges);
    if (function.hasOptNone()) {
        derived_.insert(merges.begin(), merges.end());
        follow_variables(function);
    } else {
        find_derived(merges);
    }
}

// nullptr for a merge that has not been reached yet.
Value *Roots::source_of(Value *pointer) const {
    Value *start = without_arithmetic(pointer);
    return is_merge(start) ? sources_.lookup(start) : start;
}

// Supposes that each merge has one source, and withdraws that where it proves wrong.
void Roots::find_sources(ArrayRef<Instruction *> merges) {
    SmallPtrSet<Value *, 16> mixed;
    for (bool is_settled = false; !is_settled;) {
        sources_.clear();
        for (Instruction *merge : merges) {
            auto choices = choices_of(merge);
            auto *known = find_if(choices, [&](Value *choice) { return source_of(choice); });
            Value *source = mixed.contains(merge) ? merge : source_of(*known);
            sources_[merge] = source;
        }
        is_settled = true;
        for (Instruction *merge : merges) {
            auto differs = [&](Value *choice) { return source_of(choice) != source_of(merge); };
            if (any_of(choices_of(merge), differs) && mixed.insert(merge).second) {
                is_settled = false;
            }
        }
    }
}

void Roots::find_derived(ArrayRef<Instruction *> merges) {
    auto is_derived = [&](Value *choice) {
        return derived_from(choice) != nullptr || derived_.contains(choice);
    };
    for (std::size_t before = -1; before != derived_.size();) {
        before = derived_.size();
        for (Instruction *merge : merges) {
            if (any_of(choices_of(merge), is_derived)) {
                derived_.insert(merge);
            }
        }
    }
}

void Roots::follow_variables(Function &function) {
    SmallVector<AllocaInst *> variables;
    for (Instruction &each : function.getEntryBlock()) {
        auto *variable = dyn_cast<AllocaInst>(&each);
        if (variable != nullptr && variable->getAllocatedType() == variable->getType() &&
            !variable->isArrayAllocation() && isAllocaPromotable(variable)) {
            variables.push_back(variable);
        }
    }
    for (AllocaInst *variable : variables) {
        companions_[variable] = IRBuilder<>(variable).CreateAlloca(variable->getType());
    }
    for (AllocaInst *variable : variables) {
        for (User *user : variable->users()) {
            if (auto *store = dyn_cast<StoreInst>(user)) {
                Value *root = of(store->getValueOperand());
                IRBuilder<>(store).CreateStore(root, companions_[variable]);
            }
        }
    }
}

// The root of a merge is a merge of roots, whose operands are left for later.
Value *Roots::root_of_source(Value *source) {
    auto *load = dyn_cast<LoadInst>(source);
    AllocaInst *companion =
        load != nullptr ? companions_.lookup(load->getPointerOperand()) : nullptr;
    if (companion == nullptr && !derived_.contains(source)) {
        return source;
    }
    Value *&root = roots_[source];
    if (root == nullptr) {
        Instruction *copy = cast<Instruction>(source)->clone();
        copy->dropUnknownNonDebugMetadata();
        copy->insertBefore(cast<Instruction>(source));
        if (companion != nullptr) {
            copy->setOperand(0, companion);
        } else {
            unfinished_.push_back(copy);
        }
        root = copy;
    }
    return root;
}

Value *Roots::of(Value *pointer) {
    Value *root = root_of_source(source_of(pointer));
    while (!unfinished_.empty()) {
        for (Use &choice : choices_of(unfinished_.pop_back_val())) {
            choice.set(root_of_source(source_of(choice)));
        }
    }
    return root;
}

} // namespace moat
