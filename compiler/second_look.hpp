// What the check in line leaves in doubt is mostly an access to a long object, or one that lies
// before its root. A thunk admits those in a few instructions, before it asks the library.
#pragma once

#include "runtime.hpp"

namespace moat {

struct Doubt {
    Value *root;
    Value *address;
    function_ref<Value *()> bytes; // made where it is needed, to spare a register
    Value *range;                  // to be filled in, or nullptr
    bool is_escape = false;        // then the root's object needs a mark, whatever the other has
};

// Each returns `result`, which may be nullptr, or else goes on in a new block.
void return_unless(IRBuilderBase &builder, Value *condition, Value *result);
void look_again(IRBuilderBase &builder, Runtime &runtime, const Doubt &doubt, Value *result);

} // namespace moat
