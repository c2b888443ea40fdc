#include "frees.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace moat {

void correct_nofree(Module &module) {
    SmallVector<Function *> pending;
    for (const char *name : {"closedir", "fclose", "pclose", "qsort"}) {
        if (Function *function = module.getFunction(name)) {
            pending.push_back(function);
        }
    }
    while (!pending.empty()) {
        Function *function = pending.pop_back_val();
        if (!function->hasFnAttribute(Attribute::NoFree)) {
            continue;
        }
        function->removeFnAttr(Attribute::NoFree);
        for (User *user : function->users()) {
            if (auto *call = dyn_cast<CallBase>(user)) {
                call->removeFnAttr(Attribute::NoFree);
                pending.push_back(call->getFunction());
            }
        }
    }
}

bool may_free(const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    if (call == nullptr) {
        return instruction.isAtomic();
    }
    if (const auto *code = dyn_cast<InlineAsm>(call->getCalledOperand())) {
        return StringRef(code->getConstraintString()).contains("~{memory}");
    }
    return !isa<IntrinsicInst>(call) && !call->hasFnAttr(Attribute::NoFree) &&
           !call->onlyReadsMemory();
}

// Supposes that a block continues its predecessors' epoch, and withdraws that where they differ.
Epochs::Epochs(Function &function) {
    for (BasicBlock &block : function) {
        auto &frees = frees_[&block];
        for (Instruction &each : block) {
            if (may_free(each)) {
                frees.push_back(&each);
            }
        }
    }
    auto at_end = [&](const BasicBlock *block) -> const Value * {
        const Value *start = at_start_.lookup(block);
        return start == nullptr || frees_[block].empty() ? start : frees_[block].back();
    };
    const ReversePostOrderTraversal<Function *> blocks(&function);
    SmallPtrSet<BasicBlock *, 16> mixed = {&function.getEntryBlock()};
    for (bool is_settled = false; !is_settled;) {
        at_start_.clear();
        for (BasicBlock *block : blocks) {
            const Value *epoch =
                mixed.contains(block) ? block : at_end(*find_if(predecessors(block), at_end));
            at_start_[block] = epoch;
        }
        is_settled = true;
        for (BasicBlock *block : blocks) {
            auto differs = [&](BasicBlock *from) { return at_end(from) != at_start_[block]; };
            if (any_of(predecessors(block), differs) && mixed.insert(block).second) {
                is_settled = false;
            }
        }
    }
}

const Value *Epochs::before(const Instruction *instruction) const {
    const auto &frees = frees_.at(instruction->getParent());
    const auto *next = partition_point(
        frees, [&](const Instruction *each) { return each->comesBefore(instruction); });
    return next == frees.begin() ? at_start_.at(instruction->getParent()) : next[-1];
}

} // namespace moat
