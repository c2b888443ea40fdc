// The checks of one function: which it needs, where they get their bounds, and their code.
#pragma once

#include "runtime.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Dominators.h>

#include <deque>
#include <optional>

namespace moat {

// An attribute of a parameter that is a reference: the size of what it refers to.
constexpr StringLiteral referent_bytes = "moat-referent-bytes";

enum class Mode { all, writes, escapes_only };

inline bool is_wanted(Mode mode, unsigned flags) {
    return mode == Mode::all || (mode == Mode::writes && (flags & MOAT_WRITES) != 0);
}

// One reading of the shadow, at a constant distance from a root.
struct Lookup {
    Value *root;
    std::int64_t offset;
    Instruction *before;
    const Value *epoch;
    bool is_trusted;       // an access follows so near that this cannot be the one to fault
    Value *used = nullptr; // MOAT_FARTHEST less the room
};

// A moat_range, for one root and one length of access in a loop.
struct Range {
    Value *root;
    std::int64_t bytes;
    SmallVector<Lookup *, 2> fillings; // before the loop, and wherever it may free
    AllocaInst *place = nullptr;
};

// The bytes from anchor + low, to anchor + high + length.
struct Span {
    Value *root;
    Value *anchor; // the root itself, if the offset is constant
    std::int64_t low;
    std::int64_t high;
    Value *length;
    unsigned flags;
    std::optional<std::uint64_t> size; // of a variable. Otherwise it has one of the next two
    Lookup *lookup = nullptr;
    Range *range = nullptr;
    Value *foothold = nullptr; // the anchor, if that is inside the root's object, and else null
};

struct Check {
    enum class Kind {
        access,   // whose pointers are redirected if it is refused
        copy,     // or fill, of any length, which the library does if it is in doubt
        escape,   // a derived pointer is stored or passed on
        argument, // of a libc function, which must not be judged by another object
        foothold, // lets several checks through one anchor do without its distance from the root
        guard,    // decides between the two versions of a loop
    };

    Kind kind;
    Instruction *before;
    DebugLoc line;
    Span span;
    std::optional<Span> source;                           // of a copy
    SmallVector<std::pair<Use *, std::int64_t>, 2> users; // each with its offset from the anchor
    std::int64_t last = 0;                                // see MOAT_LAST_SHIFT
};

struct Plan {
    std::deque<Check> checks;
    std::deque<Lookup> lookups;
    std::deque<Range> ranges;
};

struct Analyses {
    DominatorTree &tree;
    LoopInfo &loops;
    ScalarEvolution &evolution;
};

// These run in this order.

// Gives simple loops a second version, without the checks that one guard before it makes needless.
void version_loops(Function &function, Mode mode, Analyses analyses);
bool is_guard(const Instruction &instruction);
bool is_behind_guard(const Instruction &instruction);

Plan find_checks(Function &function, Mode mode, Analyses analyses);
void place_lookups(Function &function, Plan &plan, Analyses analyses);
void emit_checks(Function &function, Plan &plan, Runtime &runtime);

} // namespace moat
