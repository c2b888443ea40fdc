// Lists the checks that a function needs, leaving out those that are proved and merging neighbours.
#include "accesses.hpp"
#include "checks.hpp"
#include "frees.hpp"
#include "roots.hpp"
#include "variables.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace moat {
namespace {

constexpr unsigned constant_offset_bits = 48; // so that no sum of them overflows
constexpr std::size_t checks_recalled = 16;   // bounds the time for a long function

bool is_table_of_the_compiler(const Value *root) {
    const auto *load = dyn_cast<LoadInst>(root);
    const MDNode *type = load != nullptr ? load->getMetadata(LLVMContext::MD_tbaa) : nullptr;
    return (type != nullptr && type->isTBAAVtableAccess()) ||
           (isa<GlobalVariable>(root) && root->getName().starts_with("switch.table."));
}

std::uint64_t referent_size(const Value *root) {
    std::uint64_t bytes = 0;
    if (const auto *argument = dyn_cast<Argument>(root)) {
        const AttributeList all = argument->getParent()->getAttributes();
        all.getParamAttr(argument->getArgNo(), referent_bytes)
            .getValueAsString()
            .getAsInteger(10, bytes);
    }
    return bytes;
}

// Unoptimised code keeps an integer in a variable.
Value *only_value_of(const LoadInst &load) {
    Value *stored = nullptr;
    const auto *variable = dyn_cast<AllocaInst>(load.getPointerOperand());
    if (variable == nullptr) {
        return nullptr;
    }
    for (const User *user : variable->users()) {
        if (isa<StoreInst>(user) && std::exchange(stored, user->getOperand(0)) != nullptr) {
            return nullptr;
        }
    }
    return stored;
}

// The pointer that an integer was made from by adding, subtracting and rounding, or nullptr.
Value *pointer_behind(Value *number) {
    constexpr int most_steps = 12;
    SmallVector<Value *> pending = {number};
    for (int steps = 0; steps < most_steps && !pending.empty(); steps++) {
        auto *step = dyn_cast_or_null<Operator>(pending.pop_back_val());
        switch (step != nullptr ? step->getOpcode() : 0) {
        case Instruction::PtrToInt:
            return is_plain_pointer(step->getOperand(0)) ? step->getOperand(0) : nullptr;
        case Instruction::Add:
            pending.push_back(step->getOperand(1));
            [[fallthrough]];
        case Instruction::Sub:
        case Instruction::And:
            pending.push_back(step->getOperand(0));
            break;
        case Instruction::Load:
            pending.push_back(only_value_of(*cast<LoadInst>(step)));
            break;
        default:
            break;
        }
    }
    return nullptr;
}

class Finder {
  public:
    Finder(Function &function, Mode mode, Analyses analyses)
        : function_(function), mode_(mode), analyses_(analyses) {}

    Plan find() {
        SmallVector<Instruction *> all; // before Roots adds its own
        for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function_)) {
            append_range(all, make_pointer_range(*block));
        }
        Roots roots(function_);
        roots_ = &roots;
        for (Instruction *each : all) {
            visit(*each);
        }
        roots_ = nullptr;
        return std::move(plan_);
    }

  private:
    void visit(Instruction &instruction) {
        if (is_guard(instruction)) {
            add(Check::Kind::guard, instruction,
                span_of(instruction.getOperand(0), 0, instruction.getOperand(1), 0));
            return;
        }
        find_escapes(instruction);
        const auto accesses =
            is_exempt(instruction) ? SmallVector<Access, 2>() : accesses_of(instruction);
        if (!accesses.empty() && accesses.back().length != nullptr) {
            find_copy(instruction, accesses);
        } else if (!is_behind_guard(instruction)) {
            for (const Access &each : accesses) {
                find_access(instruction, each);
            }
        }
        if (instruction.mayHaveSideEffects() || instruction.isTerminator()) {
            open_.clear();
        }
    }

    Span span_from(Value *root, Value *pointer, std::uint64_t bytes, Value *length,
                   unsigned flags) const {
        Value *anchor = pointer;
        APInt offset(64, 0);
        while (auto *step = dyn_cast<GEPOperator>(anchor)) {
            APInt sum = offset;
            if (anchor == root || !step->accumulateConstantOffset(function_.getDataLayout(), sum) ||
                !sum.isSignedIntN(constant_offset_bits)) {
                break;
            }
            offset = sum;
            anchor = step->getPointerOperand();
        }
        const std::int64_t low = offset.getSExtValue();
        flags |= isa<AllocaInst, Argument>(root) && exact_size(root) ? MOAT_ON_STACK : 0;
        return {root,  anchor,          low, low + static_cast<std::int64_t>(bytes), length,
                flags, exact_size(root)};
    }

    // Nothing says what an integer of unknown origin was meant to point into.
    Span span_of(Value *pointer, std::uint64_t bytes, Value *length, unsigned flags) {
        Value *root = roots_->of(pointer);
        const bool is_a_number = Operator::getOpcode(root) == Instruction::IntToPtr &&
                                 pointer_behind(cast<User>(root)->getOperand(0)) == nullptr;
        return span_from(is_a_number ? pointer : root, pointer, bytes, length, flags);
    }

    bool is_proved(const Span &span) const {
        const auto size = static_cast<std::int64_t>(least_size(span.root));
        if (size == 0) {
            return is_table_of_the_compiler(span.root);
        }
        const auto *length = dyn_cast_or_null<ConstantInt>(span.length);
        if (span.length != nullptr && (length == nullptr || length->getValue().ugt(size))) {
            return false;
        }
        ConstantRange offsets(APInt(64, 0));
        if (span.anchor != span.root) {
            ScalarEvolution &evolution = analyses_.evolution;
            const SCEV *offset = evolution.getMinusSCEV(evolution.getSCEV(span.anchor),
                                                        evolution.getSCEV(span.root));
            if (isa<SCEVCouldNotCompute>(offset)) {
                return false;
            }
            offsets = evolution.getSignedRange(offset);
        }
        const std::int64_t high = span.high + (length != nullptr ? length->getSExtValue() : 0);
        return offsets.getSignedMin().sge(-span.low) && offsets.getSignedMax().sle(size - high);
    }

    Check &add(Check::Kind kind, Instruction &before, const Span &span) {
        Check &check =
            plan_.checks.emplace_back(Check{kind, &before, before.getDebugLoc(), span, {}, {}});
        if (kind == Check::Kind::access || kind == Check::Kind::escape) {
            earlier_[span.anchor].push_back(&check);
        }
        return check;
    }

    // In a correct program, a pointer that lies between its root and an access is inside.
    bool is_known_inside(const Span &span, Instruction &before) {
        const bool is_root = span.anchor == span.root;
        if (is_root && static_cast<std::uint64_t>(span.low) <= referent_size(span.root)) {
            return true;
        }
        return any_of(
            ArrayRef(earlier_[span.anchor]).take_back(checks_recalled), [&](const Check *check) {
                const Span &other = check->span;
                const bool is_access = check->kind == Check::Kind::access;
                const std::int64_t low = is_root ? std::min<std::int64_t>(other.low, 0) : other.low;
                const std::int64_t high =
                    is_root ? std::max<std::int64_t>(other.high, 0) : other.high;
                return other.root == span.root &&
                       (is_access ? low <= span.low && span.low <= high : other.low == span.low) &&
                       analyses_.tree.dominates(check->before->getParent(), before.getParent());
            });
    }

    void add_escape(Value *root, Value *pointer, Instruction &before) {
        Span span = span_from(root, pointer, 0, nullptr, 0);
        if (!isa<ConstantData>(root) && !is_proved(span) && !is_known_inside(span, before)) {
            add(Check::Kind::escape, before, span);
        }
    }

    void find_escapes(Instruction &instruction) {
        if (isa<IntToPtrInst>(instruction) && is_plain_pointer(&instruction)) {
            Value *origin = pointer_behind(instruction.getOperand(0));
            if (origin != nullptr && analyses_.tree.dominates(origin, &instruction)) {
                add_escape(roots_->of(origin), &instruction, *instruction.getNextNode());
            }
        }
        const bool keeps_root =
            is_plain_pointer(&instruction) &&
            (isa<PHINode, SelectInst>(instruction) || derived_from(&instruction));
        if (keeps_root || instruction.isEHPad() ||
            (isa<StoreInst>(instruction) && roots_->follows(instruction.getOperand(1)))) {
            return;
        }
        for (Use &use : instruction.operands()) {
            if (!is_plain_pointer(use) || stays_local(use)) {
                continue;
            }
            if (is_for_libc(use) && !is_exempt(instruction)) {
                add_argument(use, instruction);
            } else {
                add_escape(roots_->of(use), use, instruction);
            }
        }
    }

    void add_argument(Use &use, Instruction &call) {
        const Span span = span_of(use, 0, nullptr, 0);
        if ((span.anchor != span.root || span.low != 0) && !is_proved(span)) {
            add(Check::Kind::argument, call, span).users.emplace_back(&use, span.low);
        }
    }

    bool is_exempt(const Instruction &instruction) const {
        return mode_ == Mode::escapes_only || instruction.hasMetadata(LLVMContext::MD_nosanitize);
    }

    // Loads with nothing but arithmetic between them are checked as one. A store to the very bytes
    // that were just loaded goes where they came from.
    bool joins_earlier(Instruction &instruction, Use *pointer, const Span &span) {
        Check *check = open_.lookup(span.anchor);
        if (check == nullptr || check->span.root != span.root) {
            return false;
        }
        Span &whole = check->span;
        const std::int64_t low = std::min(whole.low, span.low);
        const std::int64_t high = std::max(whole.high, span.high);
        // A failure at the low end would be blamed on the wrong line.
        const bool fits =
            high - low <= MOAT_LONGEST_ACCESS && (low >= 0 || span.anchor != span.root);
        const bool is_same = whole.low == span.low && whole.high == span.high;
        if (isa<LoadInst>(instruction) ? !fits && !is_same
                                       : !is_same || !isa<StoreInst>(instruction) ||
                                             instruction.getOperand(0)->getType()->isVectorTy()) {
            return false;
        }
        if (span.high > whole.high) {
            check->line = instruction.getDebugLoc();
            check->last = span.high - span.low;
        } else if (check->last == 0 && low != whole.low) {
            check->last = whole.high - whole.low;
        }
        whole.low = low;
        whole.high = high;
        check->users.emplace_back(pointer, span.low);
        return true;
    }

    void find_access(Instruction &instruction, const Access &access) {
        if (!is_wanted(mode_, access.flags)) {
            return;
        }
        const Span span = span_of(*access.pointer, access.bytes, nullptr, access.flags);
        const bool is_plain = !instruction.isAtomic() && !instruction.isVolatile();
        if (is_proved(span) || (is_plain && joins_earlier(instruction, access.pointer, span))) {
            return;
        }
        Check &check = add(Check::Kind::access, instruction, span);
        check.users.emplace_back(access.pointer, span.low);
        if (isa<LoadInst>(instruction) && is_plain) {
            open_[span.anchor] = &check;
        }
    }

    void find_copy(Instruction &instruction, ArrayRef<Access> accesses) {
        auto span_for = [&](const Access &access) {
            return span_of(*access.pointer, 0, access.length, access.flags);
        };
        const Span target = span_for(accesses.back());
        std::optional<Span> source;
        if (accesses.size() == 2 && is_wanted(mode_, MOAT_READS)) {
            source = span_for(accesses.front());
        }
        if (!is_proved(target) || (source && !is_proved(*source))) {
            add(Check::Kind::copy, instruction, target).source = source;
        }
    }

    Function &function_;
    Mode mode_;
    Analyses analyses_;
    Roots *roots_ = nullptr;
    Plan plan_;
    DenseMap<Value *, SmallVector<Check *, 2>> earlier_; // by anchor
    DenseMap<Value *, Check *> open_;                    // the loads that others may still join
};

} // namespace

Plan find_checks(Function &function, Mode mode, Analyses analyses) {
    return Finder(function, mode, analyses).find();
}

} // namespace moat
