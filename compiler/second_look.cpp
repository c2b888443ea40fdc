#include "second_look.hpp"

namespace moat {

static BasicBlock *new_block(IRBuilderBase &builder) {
    return BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent());
}

static void require(IRBuilderBase &builder, Value *condition, BasicBlock *otherwise) {
    BasicBlock *next = new_block(builder);
    builder.CreateCondBr(condition, next, otherwise);
    builder.SetInsertPoint(next);
}

static void return_before(IRBuilderBase &builder, Value *result, BasicBlock *rest) {
    result != nullptr ? builder.CreateRet(result) : builder.CreateRetVoid();
    builder.SetInsertPoint(rest);
}

void return_unless(IRBuilderBase &builder, Value *condition, Value *result) {
    BasicBlock *rest = new_block(builder);
    require(builder, builder.CreateNot(condition), rest);
    return_before(builder, result, rest);
}

void look_again(IRBuilderBase &builder, Runtime &runtime, const Doubt &doubt, Value *result) {
    Type *word = builder.getInt64Ty();
    auto field = [&](Value *record, std::size_t offset) {
        return builder.CreatePtrAdd(record, builder.getInt64(offset));
    };
    auto number = [&](Value *pointer) { return builder.CreatePtrToInt(pointer, word); };

    BasicBlock *rest = new_block(builder);
    Value *object = runtime.long_object_at(builder, number(doubt.address));
    Value *start = builder.CreateLoad(word, field(object, offsetof(moat_long_object, start)));
    Value *offset = builder.CreateSub(number(doubt.address), start);
    Value *size = builder.CreateLoad(word, field(object, offsetof(moat_long_object, size)));
    require(builder, builder.CreateICmpULT(offset, size), rest);
    require(builder, builder.CreateICmpULE(doubt.bytes(), builder.CreateSub(size, offset)), rest);
    Value *roots = doubt.is_escape
                       ? size
                       : builder.CreateLoad(word, field(object, offsetof(moat_long_object, roots)));
    require(builder, builder.CreateICmpULE(builder.CreateSub(number(doubt.root), start), roots),
            rest);
    if (doubt.range != nullptr) {
        builder.CreateStore(start, field(doubt.range, offsetof(moat_range, low)));
        builder.CreateStore(
            builder.CreateAdd(builder.CreateSub(size, doubt.bytes()), builder.getInt64(1)),
            field(doubt.range, offsetof(moat_range, count)));
    }
    return_before(builder, result, rest);
    if (doubt.range != nullptr) {
        return; // only the library knows where a short object starts
    }

    // The object at the address must reach the root, and so must be one that is described.
    rest = new_block(builder);
    Value *used = runtime.used_at(builder, number(doubt.address), false);
    require(builder,
            builder.CreateICmpULT(builder.CreateSub(used, builder.getInt64(MOAT_LINE)),
                                  builder.getInt64(MOAT_FARTHEST - MOAT_LINE)),
            rest);
    Value *room = builder.CreateSub(builder.getInt64(MOAT_FARTHEST), used);
    require(
        builder,
        builder.CreateICmpULE(builder.CreateSub(number(doubt.root), number(doubt.address)), room),
        rest);
    require(builder, builder.CreateICmpULE(doubt.bytes(), room), rest);
    return_before(builder, result, rest);
}

} // namespace moat
