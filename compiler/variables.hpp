// Stack arrays and globals. Where a pointer's root is one of them, its size is known at once. Those
// whose address goes further are padded, and announced to the library.
#pragma once

#include "runtime.hpp"

#include <optional>

namespace moat {

// Whether this is the definition that the linker takes, and may place as it likes.
bool stands_alone(const GlobalVariable &global);
// The size of the variable at `root`, if no other definition can take its place.
std::optional<std::uint64_t> exact_size(const Value *root);
// How much at `root` is surely there, and never freed.
std::uint64_t least_size(const Value *root);

// Whether a pointer to the variable can reach code that does not know where it came from.
bool needs_announcing(Value &variable);

// The bytes before a variable of this alignment, and its own with those after it.
inline std::uint64_t lead_for(Align alignment) {
    return std::max<std::uint64_t>(alignment.value(), MOAT_GRANULE);
}
inline std::uint64_t padded(std::uint64_t size) {
    return alignTo(size + 1, MOAT_GRANULE);
}

// In each pair, the first comes before the checks are added, and the second after.
SmallVector<AllocaInst *> choose_stack_arrays(Function &function);
void announce_stack_arrays(Function &function, ArrayRef<AllocaInst *> arrays, Runtime &runtime);

SmallVector<GlobalVariable *> choose_globals(Module &module);
// Also adds the constructor and the destructor that every module needs.
void announce_globals(Module &module, ArrayRef<GlobalVariable *> globals, Runtime &runtime);

} // namespace moat
