//! The wasm back end: from WebAssembly objects to a module, to C, and to a native object.

use super::{symbols, Builder, UNDEFINED_ADVICE};
use crate::message::Failure;
use crate::sandbox::interface::Exports;
use crate::sandbox::recipes::{self, Abi};
use crate::sandbox::request::BackEnd;
use crate::sandbox::step::{self, Stop};
use crate::sandbox::tools::WasmTools;
use crate::sandbox::{failed, work};

const MODULE: &str = "guest.wasm";
const TRANSLATION: &str = "guest.c";
const DECLARATIONS: &str = "guest.h";

/// As wasm2c's comments spell it.
const ONLY_IMPORT: &str = "'moat' 'call_host'";

/// In wasm2c's output, the macros that access.h replaces are defined above this and used below it.
const AFTER_MACROS: &str = "\nstatic inline void load_data(";

impl Builder<'_> {
    pub(super) fn wasm_exports(&self) -> Result<Exports, Failure> {
        let step = self
            .wasm_tools()
            .objdump
            .step("wasm-objdump cannot read the objects");
        let step = step.with(["--details", "--section=linking"]);
        let listing = step.with(self.source_objects(Abi::Wasm)).output()?;
        Ok(Exports {
            place: "the sources under wasm",
            symbols: symbols::in_wasm_listing(&listing),
        })
    }

    pub(super) fn build_wasm(&self) -> Result<(), Stop> {
        self.link_module()?;
        self.translate()?;
        self.refuse_imports()?;
        self.compile_glue()?;
        self.hide_all_but_module(BackEnd::Wasm)
    }

    fn wasm_tools(&self) -> &WasmTools {
        self.tools
            .wasm
            .as_ref()
            .expect("tools for each back end that is built")
    }

    /// The linker only warns of a call with the wrong signature, which would trap.
    fn link_module(&self) -> Result<(), Stop> {
        let objects = self.compile_guest_folder(Abi::Wasm, "sandbox/guest/wasm/inside", &[])?;
        let complaint = format!("the wasm back end does not link. {UNDEFINED_ADVICE}");
        let step = self.tools.clang.step(complaint).with(recipes::WASM_LINK);
        let warnings = step
            .with([
                "-o",
                &self.work.path(MODULE),
                &self.file(Abi::Wasm, "bindings.o"),
            ])
            .with(objects)
            .with(["-Wl,--start-lib"])
            .with(self.source_objects(Abi::Wasm))
            .with(["-Wl,--end-lib"])
            .output()?;
        step::show(&warnings);
        Ok(())
    }

    fn translate(&self) -> Result<(), Stop> {
        let step = self
            .wasm_tools()
            .wasm2c
            .step("wasm2c cannot translate the module");
        step.with(recipes::WASM2C)
            .with([MODULE, "-o", TRANSLATION])
            .inside(&self.work.path("."))
            .run()?;

        let bytes = work::read(&self.work.path(TRANSLATION))?;
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        let place = text.find(AFTER_MACROS);
        let place =
            place.ok_or_else(|| failed("wasm2c's output has an unknown form".to_owned()))?;
        text.insert_str(place, "\n#include \"wasm/access.h\"\n");
        Ok(self.work.write(TRANSLATION, text)?)
    }

    fn compile_glue(&self) -> Result<(), Stop> {
        let source = self.work.path("sandbox/guest/wasm/glue.c");
        let object = self.file(Abi::Native, "glue.o");
        let step = self.tools.clang.step("wasm2c's output does not compile");
        step.with(self.recipes.guest(Abi::Native))
            .with(["-c", &source, "-o", &object])
            .with(recipes::GLUE)
            .with([
                "-I",
                &self.work.path("."),
                "-I",
                &self.wasm_tools().runtime_headers,
            ])
            .run()?;
        let step = self
            .tools
            .compiler
            .step("the wasm back end's code cannot be gathered");
        step.with(recipes::GLUE_LINK)
            .with([self.work.path("sandbox/guest/wasm/code.ld"), object])
            .with(["-o", &self.member(BackEnd::Wasm)])
            .run()
    }

    fn refuse_imports(&self) -> Result<(), Stop> {
        let bytes = work::read(&self.work.path(DECLARATIONS))?;
        let text = String::from_utf8_lossy(&bytes);
        let imports = text
            .lines()
            .filter_map(|line| line.strip_prefix("/* import: ")?.strip_suffix(" */"));
        let imports = Vec::from_iter(imports.filter(|&import| import != ONLY_IMPORT));
        if imports.is_empty() {
            return Ok(());
        }
        Err(Stop::from(failed(format!(
            "the library imports what the wasm sandbox does not give: {}. Use --only to leave out \
             the functions that need it",
            imports.join(", ")
        ))))
    }
}
