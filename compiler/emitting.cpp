// Turns a plan into code: a comparison and a branch in line, and a call out of the way.
#include "checks.hpp"
#include "second_look.hpp"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace moat {
namespace {

class Emitter {
  public:
    Emitter(Function &function, Runtime &runtime)
        : function_(function), runtime_(runtime), builder_(function.getContext()) {}

    void emit(Lookup &lookup) {
        builder_.SetInsertPoint(lookup.before);
        Value *address = plus(number(lookup.root), lookup.offset);
        address = lookup.is_trusted ? address : builder_.CreateFreeze(address);
        lookup.used = runtime_.used_at(builder_, address, lookup.is_trusted);
    }

    void emit(Range &range) {
        range.place = variable(ArrayType::get(word(), 2));
        for (const Lookup *lookup : range.fillings) {
            builder_.SetInsertPoint(lookup->before);
            Value *count =
                builder_.CreateSub(constant(MOAT_FARTHEST + 1 - range.bytes), lookup->used);
            builder_.CreateStore(number(range.root), range.place);
            builder_.CreateStore(
                builder_.CreateBinaryIntrinsic(Intrinsic::smax, count, constant(0)),
                count_in(range));
        }
    }

    void emit(Check &check) {
        builder_.SetInsertPoint(check.before);
        Value *doubt = is_in_doubt(check.span);
        if (check.source) {
            doubt = builder_.CreateOr(doubt, is_in_doubt(*check.source));
        }
        MDNode *seldom = MDBuilder(function_.getContext()).createUnlikelyBranchWeights();
        BasicBlock *sure = check.before->getParent();
        Instruction *aside = nullptr;
        if (check.kind == Check::Kind::copy) {
            Instruction *in_line = nullptr;
            SplitBlockAndInsertIfThenElse(doubt, check.before, &aside, &in_line, seldom);
            check.before->moveBefore(in_line);
        } else {
            aside = SplitBlockAndInsertIfThen(doubt, check.before, false, seldom);
        }
        builder_.SetInsertPoint(aside);
        builder_.SetCurrentDebugLocation(line_of(check));

        Value *anchor = check.span.foothold != nullptr ? check.span.foothold : check.span.anchor;
        switch (check.kind) {
        case Check::Kind::access:
            return redirect(check, join(anchor, sure, ask_about_access(check)));
        case Check::Kind::argument:
            return redirect(check, join(anchor, sure, confine(check.span)));
        case Check::Kind::copy:
            leave_to_library(check);
            return pass_by_guard(check);
        case Check::Kind::escape:
            return tell_of_escape(check.span);
        case Check::Kind::foothold:
            return settle(check,
                          join(check.span.anchor, sure,
                               builder_.CreateSelect(ask_about_span(check.span), check.span.anchor,
                                                     Constant::getNullValue(builder_.getPtrTy()))));
        case Check::Kind::guard:
            return settle(check, join(builder_.getTrue(), sure, ask_about_span(check.span)));
        }
    }

  private:
    Type *word() {
        return builder_.getInt64Ty();
    }
    Value *constant(std::int64_t value) {
        return builder_.getInt64(value);
    }
    Value *number(Value *pointer) {
        return builder_.CreatePtrToInt(pointer, word());
    }
    Value *plus(Value *value, std::int64_t amount) {
        if (amount == 0) {
            return value;
        }
        return value->getType()->isPointerTy() ? builder_.CreatePtrAdd(value, constant(amount))
                                               : builder_.CreateAdd(value, constant(amount));
    }
    Value *start_of(const Span &span) {
        return plus(span.anchor, span.low);
    }
    Value *length_of(const Span &span) {
        return span.length != nullptr ? builder_.CreateZExtOrTrunc(span.length, word())
                                      : constant(0);
    }
    Value *known_of(const Span &span) {
        return span.size ? builder_.getInt64(*span.size + 1) : nullptr;
    }
    static Value *range_of(const Span &span) {
        return span.range != nullptr ? span.range->place : nullptr;
    }
    Value *count_in(const Range &range) {
        return plus(range.place, offsetof(moat_range, count));
    }
    AllocaInst *variable(Type *type) {
        BasicBlock &entry = function_.getEntryBlock();
        return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
    }

    // An instruction that the optimiser has moved or merged has no line of its own.
    static DebugLoc line_of(const Check &check) {
        constexpr int most_steps = 32;
        DebugLoc line = check.line;
        Instruction *next = check.before;
        for (int steps = 0; steps < most_steps && next != nullptr && (!line || line.getLine() == 0);
             steps++) {
            line = next->getDebugLoc();
            next = next->getNextNode();
        }
        return line ? line : check.line;
    }

    // From the root to the anchor.
    Value *offset_of(const Span &span) {
        if (!leads_to(span.anchor, span.root)) {
            return builder_.CreateSub(number(span.anchor), number(span.root));
        }
        Value *offset = constant(0);
        for (Value *pointer = span.anchor; pointer != span.root;
             pointer = cast<GEPOperator>(pointer)->getPointerOperand()) {
            offset = builder_.CreateAdd(
                emitGEPOffset(&builder_, function_.getDataLayout(), cast<User>(pointer), true),
                offset);
        }
        return offset;
    }

    static bool leads_to(Value *pointer, Value *root) {
        while (pointer != root && isa<GEPOperator>(pointer)) {
            pointer = cast<GEPOperator>(pointer)->getPointerOperand();
        }
        return pointer == root;
    }

    // Of numbers without a sign. It stops at the largest.
    Value *sum(Value *one, Value *other) {
        auto is_small = [&](Value *term) {
            return computeKnownBits(term, function_.getDataLayout()).isNonNegative();
        };
        return is_small(one) && is_small(other)
                   ? builder_.CreateAdd(one, other)
                   : builder_.CreateBinaryIntrinsic(Intrinsic::uadd_sat, one, other);
    }

    Value *exceeds(Value *value, std::int64_t most) {
        return most < 0 ? builder_.getTrue() : builder_.CreateICmpUGT(value, constant(most));
    }

    Value *is_in_doubt(const Span &span) {
        const std::int64_t bytes = span.high - span.low;
        if (span.range != nullptr) {
            Value *offset = builder_.CreateSub(plus(number(span.anchor), span.low),
                                               builder_.CreateLoad(word(), span.range->place));
            return builder_.CreateICmpUGE(offset,
                                          builder_.CreateLoad(word(), count_in(*span.range)));
        }
        if (span.lookup != nullptr && span.lookup->offset < 0) {
            // The object at the start must reach the root, and so must be one that is described.
            return exceeds(plus(span.lookup->used, -MOAT_LINE),
                           MOAT_FARTHEST - MOAT_LINE - std::max(-span.low, bytes));
        }
        Value *reach = nullptr;
        std::int64_t most = MOAT_FARTHEST - bytes;
        if (span.size) {
            reach = plus(offset_of(span), span.low);
            most = static_cast<std::int64_t>(*span.size) - bytes;
        } else if (span.low < 0) {
            reach = sum(span.lookup->used, plus(offset_of(span), span.low));
        } else {
            const bool is_constant = span.anchor == span.root || span.foothold != nullptr;
            reach = is_constant ? span.lookup->used : sum(span.lookup->used, offset_of(span));
            most -= span.low;
        }
        return exceeds(span.length != nullptr ? sum(reach, length_of(span)) : reach, most);
    }

    // The value that comes from in line or from aside, where the builder is. It moves on to there.
    Value *join(Value *in_line, BasicBlock *sure, Value *answer) {
        BasicBlock *aside = builder_.GetInsertBlock();
        BasicBlock *after = aside->getSingleSuccessor();
        builder_.SetInsertPoint(after, after->begin());
        PHINode *joined = builder_.CreatePHI(in_line->getType(), 2);
        joined->addIncoming(in_line, sure);
        joined->addIncoming(answer, aside);
        return joined;
    }

    // A store that the optimiser may have made of several is tried out in a variable, so that the
    // library can write the part that fits.
    Value *rehearse(const Check &check) {
        Instruction *store = check.before;
        const bool is_wide =
            isa<MemIntrinsic>(store) ||
            (isa<StoreInst>(store) && store->getOperand(0)->getType()->isVectorTy());
        if (!is_wide || (check.span.flags & MOAT_WRITES) == 0) {
            return nullptr;
        }
        if (auto *copy = dyn_cast<MemTransferInst>(store)) {
            return copy->getRawSource();
        }
        Type *type = ArrayType::get(builder_.getInt8Ty(), check.span.high - check.span.low);
        stage_ = stage_ != nullptr ? stage_ : variable(type);
        if (stage_->getAllocatedType()->getArrayNumElements() < type->getArrayNumElements()) {
            stage_->setAllocatedType(type);
        }
        if (auto *fill = dyn_cast<MemSetInst>(store)) {
            builder_.CreateMemSet(stage_, fill->getValue(), fill->getLength(), Align());
        } else {
            builder_.CreateAlignedStore(store->getOperand(0), stage_, Align());
        }
        return stage_;
    }

    // Gives the anchor to use.
    Value *ask_about_access(const Check &check) {
        const Span &span = check.span;
        Value *access = constant(span.flags | (span.high - span.low) << MOAT_BYTES_SHIFT |
                                 check.last << MOAT_LAST_SHIFT);
        auto shortcut = [&](IRBuilderBase &inside, ArrayRef<Value *> given) {
            auto bytes = [&] {
                return inside.CreateAnd(inside.CreateLShr(given[2], MOAT_BYTES_SHIFT),
                                        (1 << (MOAT_LAST_SHIFT - MOAT_BYTES_SHIFT)) - 1);
            };
            look_again(inside, runtime_, {given[0], given[1], bytes, given[4]}, given[1]);
        };
        Value *answer = runtime_.call_aside(
            builder_, "__moat_check", builder_.getPtrTy(),
            {span.root, start_of(span), access, known_of(span), range_of(span), rehearse(check)},
            Runtime::Caller::appended, span.size ? Runtime::Shortcut() : shortcut);
        return plus(answer, -span.low);
    }

    void redirect(const Check &check, Value *anchor) {
        for (const auto &[use, offset] : check.users) {
            builder_.SetInsertPoint(cast<Instruction>(use->getUser()));
            use->set(plus(anchor, offset));
        }
    }

    static void settle(const Check &check, Value *result) {
        check.before->replaceAllUsesWith(result);
        check.before->eraseFromParent();
    }

    Value *ask_about_span(const Span &span) {
        if (span.size) {
            return builder_.getFalse();
        }
        auto shortcut = [&](IRBuilderBase &inside, ArrayRef<Value *> given) {
            look_again(inside, runtime_, {given[0], given[1], [&] { return given[2]; }, nullptr},
                       inside.getInt32(1));
        };
        return builder_.CreateIsNotNull(runtime_.call_aside(
            builder_, "__moat_covers", builder_.getInt32Ty(),
            {span.root, start_of(span), length_of(span)}, Runtime::Caller::omitted, shortcut));
    }

    // Gives the anchor to use.
    Value *confine(const Span &span) {
        auto shortcut = [&](IRBuilderBase &inside, ArrayRef<Value *> given) {
            look_again(inside, runtime_,
                       {given[0], given[1], [&] { return inside.getInt64(0); }, given[2]},
                       given[1]);
        };
        return plus(runtime_.call_aside(builder_, "__moat_confine", builder_.getPtrTy(),
                                        {span.root, start_of(span), range_of(span)},
                                        Runtime::Caller::omitted, shortcut),
                    -span.low);
    }

    void tell_of_escape(const Span &span) {
        auto shortcut = [&](IRBuilderBase &inside, ArrayRef<Value *> given) {
            return_unless(inside, inside.CreateICmpNE(given[0], given[1]), nullptr);
            look_again(inside, runtime_,
                       {given[0], given[1], [&] { return inside.getInt64(0); }, given[2], true},
                       nullptr);
        };
        runtime_.call_aside(builder_, "__moat_escape", builder_.getVoidTy(),
                            {span.root, start_of(span), range_of(span)}, Runtime::Caller::omitted,
                            shortcut);
    }

    // The libc guard would only check the same again.
    void pass_by_guard(const Check &check) {
        auto *call = cast<MemIntrinsic>(check.before);
        auto *fill = dyn_cast<MemSetInst>(call);
        if (isa<ConstantInt>(call->getLength()) || (fill == nullptr && !check.source)) {
            return;
        }
        IRBuilder<> builder(call);
        Value *second = fill != nullptr ? builder.CreateZExt(fill->getValue(), builder.getInt32Ty())
                                        : cast<MemTransferInst>(call)->getRawSource();
        Type *pointer = builder.getPtrTy();
        Value *routine = runtime_.table(builder, pointer,
                                        fill != nullptr ? offsetof(moat_tables, fill)
                                                        : offsetof(moat_tables, copy));
        builder
            .CreateCall(
                FunctionType::get(pointer, {pointer, second->getType(), word()}, false), routine,
                {call->getRawDest(), second, builder.CreateZExtOrTrunc(call->getLength(), word())})
            ->setDoesNotThrow();
        call->eraseFromParent();
    }

    void leave_to_library(const Check &check) {
        const Span &span = check.span;
        SmallVector<Value *> arguments = {span.root, start_of(span), known_of(span),
                                          constant(span.flags), length_of(span)};
        auto *fill = dyn_cast<MemSetInst>(check.before);
        if (fill != nullptr) {
            arguments.push_back(builder_.CreateZExt(fill->getValue(), word()));
        } else if (const auto &source = check.source) {
            arguments.append(
                {source->root, start_of(*source), known_of(*source), constant(source->flags)});
        } else {
            Value *from = cast<MemTransferInst>(check.before)->getRawSource();
            arguments.append({from, from, nullptr, constant(MOAT_READS | MOAT_COPIES)});
        }
        runtime_.call_aside(builder_, fill != nullptr ? "__moat_fill" : "__moat_copy",
                            builder_.getVoidTy(), arguments, Runtime::Caller::appended);
    }

    Function &function_;
    Runtime &runtime_;
    IRBuilder<> builder_;
    AllocaInst *stage_ = nullptr;
};

} // namespace

void emit_checks(Function &function, Plan &plan, Runtime &runtime) {
    // Blocks are about to be split, and a variable of fixed size must stay in the first.
    BasicBlock &entry = function.getEntryBlock();
    const auto first_other = entry.getFirstNonPHIOrDbgOrAlloca();
    for (Instruction &each : make_early_inc_range(make_range(first_other, entry.end()))) {
        if (auto *variable = dyn_cast<AllocaInst>(&each); variable && variable->isStaticAlloca()) {
            variable->moveBefore(entry, entry.begin());
        }
    }

    Emitter emitter(function, runtime);
    for (Lookup &lookup : plan.lookups) {
        emitter.emit(lookup);
    }
    for (Range &range : plan.ranges) {
        emitter.emit(range);
    }
    for (Check &check : plan.checks) {
        emitter.emit(check);
    }
}

} // namespace moat
