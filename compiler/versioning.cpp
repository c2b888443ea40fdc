// A loop that steps through arrays gets a second version, which runs if all that it could touch of
// them is there. Otherwise the first runs, and finds the very access that is bad, if any is.
#include "accesses.hpp"
#include "checks.hpp"
#include "frees.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace moat {
namespace {

// It stands for a Check, until the roots are known.
constexpr StringLiteral guard_name = "moat.guard";
constexpr StringLiteral covered_kind = "moat.covered";

constexpr std::size_t longest_body = 200;
constexpr std::uint64_t fewest_turns = 8; // a loop that can have no more is not worth a guard
constexpr unsigned turn_bits = 40;        // with the next, so that no extent overflows
constexpr unsigned step_bits = 20;

// Accesses that move together. In the first turn they touch from start + low to start + high.
struct Stream {
    const SCEV *start;
    std::int64_t step;
    std::int64_t low;
    std::int64_t high;
};

struct Version {
    Loop *loop;
    SmallVector<Instruction *> covered;
    Value *is_safe = nullptr;
};

bool is_simple(const Loop &loop) {
    std::size_t length = 0;
    for (const BasicBlock *block : loop.blocks()) {
        length += block->sizeWithoutDebug();
        if (block->hasAddressTaken() || !isa<BranchInst, SwitchInst>(block->getTerminator()) ||
            any_of(*block, may_free)) {
            return false;
        }
    }
    return loop.isInnermost() && loop.getLoopPreheader() != nullptr && loop.isSafeToClone() &&
           length <= longest_body;
}

class Surveyor {
  public:
    Surveyor(Function &function, Mode mode, ScalarEvolution &evolution)
        : mode_(mode), evolution_(evolution),
          expander_(evolution, function.getDataLayout(), "moat", false) {}

    std::optional<Version> survey(Loop &loop) {
        const SCEV *turns = evolution_.getSymbolicMaxBackedgeTakenCount(&loop);
        if (isa<SCEVCouldNotCompute>(turns) || !is_available(turns, loop) ||
            turns->getType()->getIntegerBitWidth() > 64 ||
            evolution_.getUnsignedRangeMax(turns).ult(fewest_turns)) {
            return std::nullopt;
        }
        Version version = {&loop, {}};
        streams_.clear();
        for (BasicBlock *block : loop.blocks()) {
            for (Instruction &each : *block) {
                const auto accesses = accesses_of(each);
                if (accesses.size() == 1 && accesses[0].length == nullptr &&
                    is_wanted(mode_, accesses[0].flags) && add(accesses[0], loop)) {
                    version.covered.push_back(&each);
                }
            }
        }
        if (streams_.empty()) {
            return std::nullopt;
        }
        version.is_safe = guard(turns, loop.getLoopPreheader()->getTerminator());
        return version;
    }

  private:
    bool is_available(const SCEV *value, Loop &loop) const {
        return expander_.isSafeToExpandAt(value, loop.getLoopPreheader()->getTerminator());
    }

    bool add(const Access &access, Loop &loop) {
        const auto *walk = dyn_cast<SCEVAddRecExpr>(evolution_.getSCEV(*access.pointer));
        const auto *step = walk != nullptr && walk->getLoop() == &loop
                               ? dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution_))
                               : nullptr;
        if (step == nullptr || !step->getAPInt().isSignedIntN(step_bits) ||
            !is_available(walk->getStart(), loop)) {
            return false;
        }
        const auto bytes = static_cast<std::int64_t>(access.bytes);
        for (Stream &stream : streams_) {
            const auto *gap =
                dyn_cast<SCEVConstant>(evolution_.getMinusSCEV(walk->getStart(), stream.start));
            if (gap != nullptr && gap->getAPInt().isSignedIntN(step_bits) &&
                stream.step == step->getAPInt().getSExtValue()) {
                stream.low = std::min(stream.low, gap->getAPInt().getSExtValue());
                stream.high = std::max(stream.high, gap->getAPInt().getSExtValue() + bytes);
                return true;
            }
        }
        streams_.push_back({walk->getStart(), step->getAPInt().getSExtValue(), 0, bytes});
        return true;
    }

    Value *guard(const SCEV *later_turns, Instruction *before) {
        IRBuilder<> builder(before);
        FunctionCallee guard = before->getModule()->getOrInsertFunction(
            guard_name, builder.getInt1Ty(), builder.getPtrTy(), builder.getInt64Ty());
        cast<Function>(guard.getCallee())->addFnAttr(Attribute::NoFree);

        Value *turns = builder.CreateFreeze(builder.CreateZExt(
            expander_.expandCodeFor(later_turns, nullptr, before), builder.getInt64Ty()));
        Value *is_safe =
            builder.CreateICmpULT(turns, builder.getInt64(std::uint64_t{1} << turn_bits));
        for (const Stream &stream : streams_) {
            Value *way = builder.CreateMul(turns, builder.getInt64(std::abs(stream.step)));
            Value *start = expander_.expandCodeFor(stream.start, nullptr, before);
            start = stream.step < 0 ? builder.CreatePtrAdd(start, builder.CreateNeg(way)) : start;
            start = builder.CreatePtrAdd(start, builder.getInt64(stream.low));
            Value *bytes = builder.CreateAdd(way, builder.getInt64(stream.high - stream.low));
            is_safe = builder.CreateAnd(is_safe, builder.CreateCall(guard, {start, bytes}));
        }
        return is_safe;
    }

    Mode mode_;
    ScalarEvolution &evolution_;
    SCEVExpander expander_;
    SmallVector<Stream> streams_;
};

// Only phis at the loop's exits use its values outside it.
void extend_exits(const Loop &loop, ValueToValueMapTy &copies) {
    SmallVector<BasicBlock *> exits;
    loop.getUniqueExitBlocks(exits);
    for (BasicBlock *exit : exits) {
        for (PHINode &phi : exit->phis()) {
            for (unsigned index = 0, count = phi.getNumIncomingValues(); index < count; index++) {
                Value *value = phi.getIncomingValue(index);
                Value *copy = copies.lookup(value);
                if (loop.contains(phi.getIncomingBlock(index))) {
                    phi.addIncoming(copy != nullptr ? copy : value,
                                    cast<BasicBlock>(copies[phi.getIncomingBlock(index)]));
                }
            }
        }
    }
}

void duplicate(const Version &version) {
    const Loop &loop = *version.loop;
    BasicBlock *fork = loop.getLoopPreheader();
    BasicBlock *preheader = SplitBlock(fork, fork->getTerminator());
    ValueToValueMapTy copies;
    SmallVector<BasicBlock *> blocks = {preheader};
    append_range(blocks, loop.blocks());
    for (BasicBlock *&block : blocks) {
        BasicBlock *copy = CloneBasicBlock(block, copies, "", fork->getParent());
        copies[std::exchange(block, copy)] = copy;
    }
    remapInstructionsInBlocks(blocks, copies);
    extend_exits(loop, copies);

    LLVMContext &context = fork->getContext();
    for (Instruction *each : version.covered) {
        cast<Instruction>(copies[each])->setMetadata(covered_kind, MDNode::get(context, {}));
    }
    fork->getTerminator()->eraseFromParent();
    IRBuilder<>(fork).CreateCondBr(version.is_safe, blocks.front(), preheader,
                                   MDBuilder(context).createBranchWeights(15, 1));
}

} // namespace

bool is_guard(const Instruction &instruction) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    return call != nullptr && call->getCalledOperand()->getName() == guard_name;
}

bool is_behind_guard(const Instruction &instruction) {
    return instruction.hasMetadata(covered_kind);
}

void version_loops(Function &function, Mode mode, Analyses analyses) {
    SmallVector<Version> versions;
    {
        Surveyor surveyor(function, mode, analyses.evolution);
        for (Loop *loop : analyses.loops.getLoopsInPreorder()) {
            if (auto version = is_simple(*loop) ? surveyor.survey(*loop) : std::nullopt) {
                versions.push_back(std::move(*version));
            }
        }
    }
    for (const Version &version : versions) {
        formLCSSA(*version.loop, analyses.tree, &analyses.loops, nullptr);
    }
    for (const Version &version : versions) {
        duplicate(version);
    }
}

} // namespace moat
