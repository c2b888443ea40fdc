// Decides where each root is looked up: once, before as many loops as can be, and again only where
// a free may have come between.
#include "checks.hpp"
#include "frees.hpp"

#include <llvm/ADT/MapVector.h>

#include <map>

namespace moat {
namespace {

// A loop that may free in more places keeps no range, since each would have to fill it anew.
constexpr std::size_t most_refillings = 4;
constexpr std::size_t lookups_recalled = 32;
constexpr std::size_t fewest_for_foothold = 3;

class Placer {
  public:
    Placer(Function &function, Plan &plan, Analyses analyses)
        : plan_(plan), analyses_(analyses), epochs_(function) {}

    // Before any check is placed, so that the function does not change meanwhile.
    void add_footholds() {
        MapVector<std::pair<Value *, Value *>, SmallVector<Check *>> groups;
        for (Check &check : plan_.checks) {
            const Span &span = check.span;
            if (span.anchor != span.root && !span.size && span.length == nullptr &&
                is_short_way(span) && loop_for_range(span.root, check.before) == nullptr) {
                groups[{span.root, span.anchor}].push_back(&check);
            }
        }
        for (const auto &[pair, checks] : groups) {
            if (checks.size() >= fewest_for_foothold) {
                add_foothold(pair.first, pair.second, checks);
            }
        }
    }

    void place(Span &span, const Check &check) {
        if (span.size) {
            return;
        }
        Value *base = span.foothold != nullptr ? span.foothold : span.root;
        const bool is_near = (span.anchor == span.root || span.foothold != nullptr) &&
                             is_short_way(span) && span.length == nullptr;
        const bool may_keep_range =
            !is_near && span.length == nullptr && check.kind != Check::Kind::foothold;
        if (Loop *loop = may_keep_range ? loop_for_range(span.root, check.before) : nullptr) {
            span.range = range_for(span.root, span.high - span.low, *loop);
            return;
        }
        // Where nothing is accessed, only the bounds count, and a free does not change those.
        const bool needs_life = span.high != span.low || span.length != nullptr;
        const std::int64_t offset = is_near ? std::min<std::int64_t>(span.low, 0) : 0;
        const bool is_trusted = is_near && check.kind == Check::Kind::access &&
                                (span.foothold == nullptr || offset == 0);
        span.lookup = lookup_for(base, offset, check.before, needs_life, is_trusted);
    }

  private:
    static bool is_short_way(const Span &span) {
        return std::abs(span.low) < MOAT_FARTHEST / 2;
    }

    void add_foothold(Value *root, Value *anchor, ArrayRef<Check *> checks) {
        Instruction *before = checks.front()->before;
        for (const Check *check : checks) {
            before = analyses_.tree.findNearestCommonDominator(before, check->before);
        }
        for (Loop *loop = analyses_.loops.getLoopFor(before->getParent());
             can_precede(loop, anchor); loop = loop->getParentLoop()) {
            before = loop->getLoopPreheader()->getTerminator();
        }
        auto *foothold = new FreezeInst(anchor, "", before); // stands for the check's result
        for (Check *check : checks) {
            check->span.foothold = foothold;
        }
        plan_.checks.push_back({Check::Kind::foothold,
                                foothold,
                                before->getDebugLoc(),
                                {root, anchor, 0, 0, nullptr, 0, {}},
                                {},
                                {}});
    }

    bool comes_first(const Instruction *one, const Instruction *other) const {
        return one->getParent() == other->getParent()
                   ? one->comesBefore(other)
                   : analyses_.tree.dominates(one->getParent(), other->getParent());
    }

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
                (lookup->before == before || comes_first(lookup->before, before))) {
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
    placer.add_footholds();
    for (Check &check : plan.checks) {
        placer.place(check.span, check);
        if (check.source) {
            placer.place(*check.source, check);
        }
    }
}

} // namespace moat
