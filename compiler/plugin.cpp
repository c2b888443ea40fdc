// The passes that `moat cc` adds to clang. The checks come after all optimisation, so that loops
// are vectorised and variables kept in registers just as they are without them.
#include "accesses.hpp"
#include "checks.hpp"
#include "frees.hpp"
#include "variables.hpp"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SpecialCaseList.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace moat {
namespace {

cl::opt<bool> writes_only("moat-writes-only");
cl::list<std::string> ignore_lists("moat-ignorelist");

// On a module that has its checks, in case it is compiled again.
constexpr StringLiteral done_flag = "moat.checked";

bool is_to_be_done(Module &module) {
    return module.getModuleFlag(done_flag) == nullptr;
}

// C++ promises that a reference can be read. Some passes would then read one that dangles, which
// the program itself never does.
void withdraw_references(Function &function) {
    for (Argument &each : function.args()) {
        if (const std::uint64_t bytes = each.getDereferenceableBytes()) {
            each.removeAttr(Attribute::Dereferenceable);
            each.addAttr(
                Attribute::get(function.getContext(), referent_bytes, std::to_string(bytes)));
        }
    }
    function.removeRetAttr(Attribute::Dereferenceable);
    for (Instruction &each : instructions(function)) {
        each.setMetadata(LLVMContext::MD_dereferenceable, nullptr);
        if (auto *call = dyn_cast<CallBase>(&each)) {
            call->removeRetAttr(Attribute::Dereferenceable);
            for (unsigned index = 0; index < call->arg_size(); index++) {
                call->removeParamAttr(index, Attribute::Dereferenceable);
            }
        }
    }
}

// With sanitize_address, the optimiser loads nothing that the source does not, and inlines neither
// of a checked and an exempt function into the other.
struct Prepare : PassInfoMixin<Prepare> {
    static bool isRequired() {
        return true;
    }

    static PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
        const Triple target(module.getTargetTriple());
        if (!target.isOSLinux() || target.isX32() ||
            !(target.getArch() == Triple::x86_64 || target.getArch() == Triple::aarch64)) {
            module.getContext().emitError(
                "moat: checks are for 64-bit x86 and Arm Linux, not for " + target.str());
            return PreservedAnalyses::all();
        }
        std::string problem;
        const auto list = SpecialCaseList::create({ignore_lists.begin(), ignore_lists.end()},
                                                  *vfs::getRealFileSystem(), problem);
        if (list == nullptr) {
            module.getContext().emitError("moat: bad ignore list: " + problem);
            return PreservedAnalyses::all();
        }
        if (!is_to_be_done(module) || lists(*list, "src", module.getSourceFileName())) {
            return PreservedAnalyses::all();
        }
        for (Function &function : module) {
            if (is_exempt(function, *list)) {
                for (Instruction &each : instructions(function)) {
                    each.setNoSanitizeMetadata(); // for always_inline
                }
            } else if (!function.isDeclaration()) {
                function.addFnAttr(Attribute::SanitizeAddress);
                withdraw_references(function);
            }
        }
        return PreservedAnalyses::none();
    }

    static bool lists(const SpecialCaseList &list, StringRef kind, StringRef name) {
        return list.inSection("moat", kind, name) || list.inSection("address", kind, name);
    }

    static bool is_exempt(const Function &function, const SpecialCaseList &list) {
        if (function.hasFnAttribute(Attribute::DisableSanitizerInstrumentation) ||
            lists(list, "fun", function.getName())) {
            return true;
        }
        ItaniumPartialDemangler demangler;
        const std::string mangled = function.getName().str();
        if (ignore_lists.empty() || demangler.partialDemangle(mangled.c_str())) {
            return false;
        }
        char *name = demangler.getFunctionName(nullptr, nullptr);
        const bool is_listed = name != nullptr && lists(list, "fun", name);
        std::free(name);
        return is_listed;
    }
};

Analyses fresh_analyses(Function &function, FunctionAnalysisManager &manager) {
    manager.invalidate(function, PreservedAnalyses::none());
    return {manager.getResult<DominatorTreeAnalysis>(function),
            manager.getResult<LoopAnalysis>(function),
            manager.getResult<ScalarEvolutionAnalysis>(function)};
}

// The code generator would turn some of these into loads, which neither a check nor the guard sees.
void keep_library_calls(Function &function) {
    for (Instruction &each : instructions(function)) {
        auto *call = dyn_cast<CallInst>(&each);
        const StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
        if (name == "memcmp" || name == "bcmp" || name == "mempcpy") {
            call->addFnAttr(Attribute::NoBuiltin);
        }
    }
}

void instrument(Function &function, Runtime &runtime, FunctionAnalysisManager &manager) {
    const bool is_exempt = !function.hasFnAttribute(Attribute::SanitizeAddress);
    const Mode mode = is_exempt ? Mode::escapes_only : writes_only ? Mode::writes : Mode::all;
    removeUnreachableBlocks(function);
    split_lanes(function);
    if (mode == Mode::all) {
        keep_library_calls(function);
    }
    const auto arrays = is_exempt ? SmallVector<AllocaInst *>() : choose_stack_arrays(function);

    if (!function.hasOptNone()) {
        const Analyses analyses = fresh_analyses(function, manager);
        for (Loop *loop : analyses.loops.getLoopsInPreorder()) {
            if (loop->getLoopPreheader() == nullptr) {
                InsertPreheaderForLoop(loop, &analyses.tree, &analyses.loops, nullptr, false);
            }
        }
        if (!is_exempt && !function.hasOptSize()) {
            version_loops(function, mode, analyses);
        }
    }
    const Analyses analyses = fresh_analyses(function, manager);
    Plan plan = find_checks(function, mode, analyses);
    place_lookups(function, plan, analyses);
    manager.invalidate(function, PreservedAnalyses::none());
    emit_checks(function, plan, runtime);
    announce_stack_arrays(function, arrays, runtime);

    function.setUWTableKind(std::max(function.getUWTableKind(), UWTableKind::Sync));
    if (!plan.checks.empty() || !arrays.empty()) {
        for (const auto promise :
             {Attribute::Memory, Attribute::WillReturn, Attribute::Speculatable}) {
            function.removeFnAttr(promise);
        }
    }
}

struct Instrument : PassInfoMixin<Instrument> {
    static bool isRequired() {
        return true;
    }

    static PreservedAnalyses run(Module &module, ModuleAnalysisManager &manager) {
        if (!is_to_be_done(module) || module.getDataLayout().getPointerSizeInBits() != 64) {
            return PreservedAnalyses::all();
        }
        module.addModuleFlag(Module::Max, done_flag, 1);
        correct_nofree(module);
        const auto globals = choose_globals(module);
        Runtime runtime(module);
        auto &functions =
            manager.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
        for (Function *function : functions_to_check(module)) {
            instrument(*function, runtime, functions);
        }
        announce_globals(module, globals, runtime);
        return PreservedAnalyses::none();
    }

    // The loader calls a resolver, and so what that calls, before there is a shadow.
    static SmallVector<Function *> functions_to_check(Module &module) {
        SmallSetVector<Function *, 4> early;
        for (GlobalIFunc &each : module.ifuncs()) {
            early.insert(each.getResolverFunction());
        }
        for (std::size_t index = 0; index < early.size(); index++) {
            for (Instruction &each : instructions(early[index])) {
                if (auto *call = dyn_cast<CallBase>(&each); call && call->getCalledFunction()) {
                    early.insert(call->getCalledFunction());
                }
            }
        }
        SmallVector<Function *> chosen;
        for (Function &function : module) {
            if (!function.isDeclarationForLinker() && !function.hasFnAttribute(Attribute::Naked) &&
                !early.contains(&function)) {
                chosen.push_back(&function);
            }
        }
        return chosen;
    }
};

void add_passes(PassBuilder &builder) {
    builder.registerPipelineStartEPCallback(
        [](ModulePassManager &passes, OptimizationLevel) { passes.addPass(Prepare()); });
    builder.registerOptimizerLastEPCallback(
        [](ModulePassManager &passes, OptimizationLevel) { passes.addPass(Instrument()); });
}

} // namespace
} // namespace moat

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo
llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "moat", LLVM_VERSION_STRING, moat::add_passes};
}
