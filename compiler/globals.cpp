#include "roots.hpp"
#include "variables.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace moat {

// The linker gathers each program's or library's entries, and names the two ends.
constexpr StringLiteral table_section = "moat_globals";

// Before any of the program's own, which start at 101.
constexpr int attach_priority = 1;
constexpr int strays_priority = 2;

// The linker may choose among several definitions, and merges literals. Those are left alone.
SmallVector<GlobalVariable *> choose_globals(Module &module) {
    SmallVector<GlobalVariable *> chosen;
    for (GlobalVariable &global : module.globals()) {
        const bool is_cxx_abi =
            global.getName().starts_with("_ZT") || global.getName().starts_with("_ZGV");
        if (stands_alone(global) && is_plain_pointer(&global) && !global.isThreadLocal() &&
            !global.hasComdat() && !is_cxx_abi &&
            (global.hasExternalLinkage() ||
             (global.hasInternalLinkage() && needs_announcing(global)))) {
            chosen.push_back(&global);
        }
    }
    return chosen;
}

// The name becomes an alias into padded storage, so that the symbol keeps its size. Gives its
// entry.
static GlobalValue *announce(GlobalVariable &global) {
    Module &module = *global.getParent();
    IRBuilder<> builder(module.getContext());
    auto zeros = [&](std::uint64_t bytes) {
        return Constant::getNullValue(ArrayType::get(builder.getInt8Ty(), bytes));
    };
    const std::uint64_t size = least_size(&global);
    const std::uint64_t lead = lead_for(module.getDataLayout().getPreferredAlign(&global));
    Constant *contents = ConstantStruct::getAnon(
        {zeros(lead), global.getInitializer(), zeros(padded(size) - size)}, true);
    auto *storage = new GlobalVariable(module, contents->getType(), global.isConstant(),
                                       GlobalValue::PrivateLinkage, contents,
                                       "moat.padded." + global.getName());
    storage->setAlignment(Align(lead));
    storage->copyMetadata(&global, lead);
    auto *start =
        cast<Constant>(builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), storage, lead));

    auto *alias =
        GlobalAlias::create(global.getValueType(), 0, global.getLinkage(), "", start, &module);
    alias->setVisibility(global.getVisibility());
    alias->setDSOLocal(global.isDSOLocal());
    alias->takeName(&global);
    global.replaceAllUsesWith(alias);
    global.eraseFromParent();

    Constant *fields = ConstantStruct::getAnon({start, builder.getInt64(size)});
    auto *entry = new GlobalVariable(module, fields->getType(), false, GlobalValue::PrivateLinkage,
                                     fields, "moat.entry." + alias->getName());
    entry->setSection(table_section);
    entry->setAlignment(Align(alignof(moat_global)));
    entry->setMetadata(LLVMContext::MD_associated, // so that it keeps nothing from being discarded
                       MDNode::get(module.getContext(), ValueAsMetadata::get(storage)));
    return entry;
}

// As in `static int *from_one = table - 1`, or in a struct that has been folded to a constant.
static SmallVector<std::pair<Value *, Value *>> initial_strays(Module &module) {
    SmallVector<std::pair<Value *, Value *>> strays;
    SmallVector<Constant *> pending;
    for (GlobalVariable &global : module.globals()) {
        if (global.hasInitializer() && !global.getName().starts_with("_ZT")) {
            pending.push_back(global.getInitializer());
        }
    }
    for (Function &function : module) {
        for (Instruction &each : instructions(function)) {
            for (Value *operand :
                 make_filter_range(each.operand_values(), IsaPred<ConstantAggregate>)) {
                pending.push_back(cast<Constant>(operand));
            }
        }
    }
    while (!pending.empty()) {
        Constant *constant = pending.pop_back_val();
        if (isa<ConstantAggregate>(constant)) {
            for (Value *part : constant->operands()) {
                pending.push_back(cast<Constant>(part));
            }
        } else if (isa<GEPOperator>(constant) && is_plain_pointer(constant)) {
            APInt offset(64, 0);
            Value *root =
                constant->stripAndAccumulateConstantOffsets(module.getDataLayout(), offset, true);
            if (isa<GlobalVariable>(root) && offset.ugt(least_size(root))) {
                strays.emplace_back(root, constant);
            }
        }
    }
    return strays;
}

static void note_initial_strays(Module &module, Runtime &runtime) {
    const auto strays = initial_strays(module);
    if (strays.empty()) {
        return;
    }
    Function *constructor = createSanitizerCtor(module, "moat.strays");
    IRBuilder<> builder(constructor->getEntryBlock().getTerminator());
    for (const auto &[root, pointer] : strays) {
        runtime.call(builder, "__moat_escape", builder.getVoidTy(),
                     {root, pointer, builder.getInt64(0)});
    }
    appendToGlobalCtors(module, constructor, strays_priority);
}

static Function *call_once(Module &module, Runtime &runtime, StringRef name,
                           ArrayRef<Value *> arguments) {
    Type *nothing = Type::getVoidTy(module.getContext());
    Function *function = runtime.shared_function(name + ".once", FunctionType::get(nothing, false));
    IRBuilder<> builder(&function->getEntryBlock());
    runtime.call(builder, name, nothing, arguments);
    builder.CreateRetVoid();
    return function;
}

void announce_globals(Module &module, ArrayRef<GlobalVariable *> globals, Runtime &runtime) {
    note_initial_strays(module, runtime);
    SmallVector<GlobalValue *> kept;
    for (GlobalVariable *global : globals) {
        kept.push_back(announce(*global));
    }

    IRBuilder<> builder(module.getContext());
    auto *flag = new GlobalVariable(module, builder.getInt8Ty(), true, GlobalValue::WeakODRLinkage,
                                    builder.getInt8(1), "__moat_checked");
    flag->setComdat(module.getOrInsertComdat(flag->getName()));
    kept.push_back(flag);
    appendToCompilerUsed(module, kept);

    auto table_end = [&](StringRef prefix) {
        auto *end =
            new GlobalVariable(module, builder.getInt8Ty(), false, GlobalValue::ExternalWeakLinkage,
                               nullptr, prefix + table_section);
        end->setVisibility(GlobalValue::HiddenVisibility);
        return end;
    };
    Value *first = table_end("__start_");
    Function *attach =
        call_once(module, runtime, "__moat_attach",
                  {builder.getInt32(MOAT_CHECKS_VERSION), first, table_end("__stop_")});
    appendToGlobalCtors(module, attach, attach_priority, attach);
    Function *detach = call_once(module, runtime, "__moat_detach", {first});
    appendToGlobalDtors(module, detach, attach_priority, detach);
}

} // namespace moat
