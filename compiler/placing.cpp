// Decides where each root is looked up: once, before as many loops as can be, and again only where
// a free may have come between.
#include "checks.hpp"
#include "frees.hpp"

#include <map>

namespace moat {
namespace {

// A loop that may free in more places keeps no range, since each would have to fill it anew.
constexpr std::size_t most_refillings = 4;
constexpr std::size_t lookups_recalled = 8;

class Placer {
  public:
    Placer(Function &function, Plan &plan, Analyses analyses)
        : plan_(plan), analyses_(analyses), epochs_(function) {}

    void place(Span &span, const Check &check) {
        if (span.size) {
            return;
        }
        const bool is_near = span.anchor == span.root && std::abs(span.low) < MOAT_FARTHEST / 2;
        const bool may_keep_range = !is_near && span.length == nullptr;
        if (Loop *loop = may_keep_range ? loop_for_range(span.root, check.before) : nullptr) {
            span.range = range_for(span.root, span.high - span.low, *loop);
            return;
        }
        // An escape needs only the bounds, which a free does not change.
        const bool needs_life = check.kind != Check::Kind::escape;
        const std::int64_t offset =
            is_near && span.length == nullptr ? std::min<std::int64_t>(span.low, 0) : 0;
        span.lookup = lookup_for(span.root, offset, check.before, needs_life,
                                 is_near && check.kind == Check::Kind::access);
    }

  private:
    static bool can_precede(Loop *loop, Value *root) {
        return loop != nullptr && loop->getLoopPreheader() != nullptr &&
               loop->isLoopInvariant(root);
    }

    Lookup *add_lookup(Value *root, std::int64_t offset, Instruction *before, bool is_trusted) {
        return &plan_.lookups.emplace_back(
            Lookup{root, offset, before, epochs_.before(before), is_trusted});
    }

    Lookup *lookup_for(Value *root, std::int64_t offset, Instruction *before, bool needs_life,
                       bool is_trusted) {
        const Value *epoch = epochs_.before(before);
        auto &earlier = lookups_[{root, offset}];
        for (Lookup *lookup : reverse(ArrayRef(earlier).take_back(lookups_recalled))) {
            if ((lookup->epoch == epoch || !needs_life) &&
                analyses_.tree.dominates(lookup->before->getParent(), before->getParent())) {
                return lookup;
            }
        }
        for (Loop *loop = analyses_.loops.getLoopFor(before->getParent()); can_precede(loop, root);
             loop = loop->getParentLoop()) {
            Instruction *outside = loop->getLoopPreheader()->getTerminator();
            if (epochs_.before(outside) != epoch) {
                break;
            }
            before = outside;
            is_trusted = false;
        }
        return earlier.emplace_back(add_lookup(root, offset, before, is_trusted));
    }

    ArrayRef<Instruction *> frees_in(Loop &loop) {
        const auto [place, is_new] = frees_.try_emplace(&loop);
        for (BasicBlock *block : is_new ? loop.getBlocks() : ArrayRef<BasicBlock *>()) {
            copy_if(make_pointer_range(*block), std::back_inserter(place->second),
                    [](Instruction *each) { return may_free(*each); });
        }
        return place->second;
    }

    Loop *loop_for_range(Value *root, Instruction *before) {
        Loop *chosen = nullptr;
        for (Loop *loop = analyses_.loops.getLoopFor(before->getParent()); can_precede(loop, root);
             loop = loop->getParentLoop()) {
            const auto frees = frees_in(*loop);
            if (frees.size() > (chosen == nullptr ? most_refillings : frees_in(*chosen).size()) ||
                any_of(frees, [](Instruction *each) { return each->isTerminator(); })) {
                break;
            }
            chosen = loop;
        }
        return chosen;
    }

    Range *range_for(Value *root, std::int64_t bytes, Loop &loop) {
        Range *&range = ranges_[{root, bytes, &loop}];
        if (range != nullptr) {
            return range;
        }
        range = &plan_.ranges.emplace_back(Range{root, bytes, {}});
        auto fill_before = [&](Instruction *before) {
            Lookup *&lookup = fillings_[{root, before}];
            lookup = lookup != nullptr ? lookup : add_lookup(root, 0, before, false);
            range->fillings.push_back(lookup);
        };
        fill_before(loop.getLoopPreheader()->getTerminator());
        for (Instruction *each : frees_in(loop)) {
            fill_before(each->getNextNode());
        }
        return range;
    }

    Plan &plan_;
    Analyses analyses_;
    Epochs epochs_;
    DenseMap<std::pair<Value *, std::int64_t>, SmallVector<Lookup *, 2>> lookups_;
    DenseMap<std::pair<Value *, Instruction *>, Lookup *> fillings_;
    DenseMap<std::tuple<Value *, std::int64_t, Loop *>, Range *> ranges_;
    std::map<Loop *, SmallVector<Instruction *>> frees_;
};

} // namespace

void place_lookups(Function &function, Plan &plan, Analyses analyses) {
    Placer placer(function, plan, analyses);
    for (Check &check : plan.checks) {
        placer.place(check.span, check);
        if (check.source) {
            placer.place(*check.source, check);
        }
    }
}

} // namespace moat
