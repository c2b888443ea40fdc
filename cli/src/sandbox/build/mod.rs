//! Compiles the library's sources, and makes one object for each back end.

mod native;
mod symbols;
mod wasm;

pub use symbols::shared_exports;

use std::path::Path;

use super::interface::Exports;
use super::recipes::{Abi, Recipes};
use super::request::{BackEnd, Request};
use super::step::{in_parallel, Step, Stop, Tool};
use super::tools::Tools;
use super::work::{self, Work};
use crate::message::Failure;

/// In make's syntax: all files that the results were made from.
const DEPENDENCIES: &str = "dependencies.d";

const UNDEFINED_ADVICE: &str = "If a symbol is undefined, add what defines it with --sources or, \
    but for wasm, --library. Or use --only to leave out the functions that need it";

pub struct Builder<'a> {
    recipes: &'a Recipes<'a>,
    request: &'a Request,
    tools: &'a Tools,
    work: &'a Work,
}

impl<'a> Builder<'a> {
    pub fn new(recipes: &'a Recipes<'a>) -> Self {
        Self {
            recipes,
            request: recipes.request,
            tools: recipes.tools,
            work: recipes.work,
        }
    }

    /// Returns what they define, for each ABI.
    pub fn compile_sources(&self) -> Result<Vec<Exports>, Failure> {
        let mut steps = Vec::new();
        for abi in self.abis_from_sources() {
            let files = self.request.sources.iter().zip(self.source_objects(abi));
            steps.extend(files.map(|(source, object)| self.compile_source(abi, source, &object)));
        }
        in_parallel(self.request.jobs, steps, Step::run)?;
        let exports = self.abis_from_sources().map(|abi| match abi {
            Abi::Native => self.archive_sources(),
            Abi::Wasm => self.wasm_exports(),
        });
        exports.collect()
    }

    /// The wasm back end takes longest, so it starts first.
    pub fn link_back_ends(&self) -> Result<(), Failure> {
        in_parallel(self.request.jobs, self.abis().collect(), |abi| {
            self.compile_bindings(abi)?;
            match abi {
                Abi::Wasm => self.build_wasm(),
                Abi::Native => self.build_native(),
            }
        })?;
        let members = self
            .request
            .back_ends
            .iter()
            .map(|&back_end| self.member(back_end));
        self.archive(&self.work.path(work::ARCHIVE), members)?;
        self.list_dependencies()
    }

    fn abis(&self) -> impl Iterator<Item = Abi> {
        let wasm = self.request.builds(BackEnd::Wasm).then_some(Abi::Wasm);
        wasm.into_iter()
            .chain(self.request.builds_native().then_some(Abi::Native))
    }

    fn abis_from_sources(&self) -> impl Iterator<Item = Abi> {
        let has_library = !self.request.libraries.is_empty();
        self.abis()
            .filter(move |&abi| abi == Abi::Wasm || !has_library)
    }

    fn file(&self, abi: Abi, name: &str) -> String {
        let prefix = if abi == Abi::Wasm { "wasm" } else { "native" };
        self.work.path(&format!("{prefix}-{name}"))
    }

    fn member(&self, back_end: BackEnd) -> String {
        self.work
            .path(&format!("{}_{}.o", self.request.name, back_end.name()))
    }

    /// They are numbered, since sources in different folders may have one name.
    fn source_objects(&self, abi: Abi) -> Vec<String> {
        let sources = self.request.sources.iter().enumerate();
        sources
            .map(|(index, source)| self.file(abi, &format!("{index}-{}.o", stem(source))))
            .collect()
    }

    fn compiler(&self, abi: Abi) -> &Tool {
        match abi {
            Abi::Native => &self.tools.compiler,
            Abi::Wasm => &self.tools.clang,
        }
    }

    /// For one of the user's files, whose includes go into the dependencies.
    fn compile_tracked(&self, abi: Abi, complaint: String, source: &str, object: &str) -> Step {
        let (listing, target) = (format!("{object}.d"), work::header_path(self.request));
        let step = self
            .compiler(abi)
            .step(complaint)
            .with(["-c", source, "-o", object]);
        step.with(["-MD", "-MF", &listing, "-MQ", &target])
    }

    fn compile_source(&self, abi: Abi, source: &str, object: &str) -> Step {
        let name = Path::new(source)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let (target, flag) = match abi {
            Abi::Native => ("", "--cflag"),
            Abi::Wasm => (" for WebAssembly", "--wasm-cflag"),
        };
        let complaint = format!(
            "{source} does not compile{target}. If it is no part of the library, add --exclude \
             {name}. Otherwise it may need -I, -D or {flag}"
        );
        self.compile_tracked(abi, complaint, source, object)
            .with(self.recipes.sources(abi))
    }

    fn compile_bindings(&self, abi: Abi) -> Result<(), Stop> {
        let complaint = "the generated bindings do not compile. If one function is the cause, \
                         leave it out with --only";
        let (source, object) = (self.work.path("bindings.c"), self.file(abi, "bindings.o"));
        let step = self.compile_tracked(abi, complaint.to_owned(), &source, &object);
        step.with(self.recipes.headers(abi)).run()
    }

    /// For one of Moat's own files.
    fn compile_guest(&self, abi: Abi, source: &str, object: &str) -> Step {
        let step = self
            .compiler(abi)
            .step(format!("Moat's own {source} does not compile"));
        step.with(self.recipes.guest(abi))
            .with(["-c", source, "-o", object])
    }

    /// Returns the objects.
    fn compile_guest_folder(
        &self,
        abi: Abi,
        folder: &str,
        flags: &[&str],
    ) -> Result<Vec<String>, Stop> {
        let mut objects = Vec::new();
        for source in self.work.guest_sources(folder) {
            let object = format!("{source}.o");
            self.compile_guest(abi, &source, &object)
                .with(flags)
                .run()?;
            objects.push(object);
        }
        Ok(objects)
    }

    /// So that the host can link several libraries, and the plain one too.
    fn hide_all_but_module(&self, back_end: BackEnd) -> Result<(), Stop> {
        let keep = format!(
            "--keep-global-symbol=moat_{}_{}",
            self.request.name,
            back_end.name()
        );
        let step = self
            .tools
            .objcopy
            .step("objcopy cannot hide the library's symbols");
        step.with([keep, self.member(back_end)]).run()
    }

    fn archive(&self, path: &str, members: impl IntoIterator<Item = String>) -> Result<(), Stop> {
        work::remove(path)?;
        let step = self.tools.archiver.step(format!("cannot make {path}"));
        step.with(["rcsD", path]).with(members).run()
    }

    fn list_dependencies(&self) -> Result<(), Failure> {
        let sources = self
            .abis_from_sources()
            .flat_map(|abi| self.source_objects(abi));
        let mut rules = Vec::new();
        for object in sources.chain(self.abis().map(|abi| self.file(abi, "bindings.o"))) {
            // Assembly that is not preprocessed has no listing.
            rules.extend(work::read(&format!("{object}.d")).unwrap_or_default());
        }
        self.work.write(DEPENDENCIES, rules)
    }
}

fn stem(path: &str) -> String {
    Path::new(path)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
