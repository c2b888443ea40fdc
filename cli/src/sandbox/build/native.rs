//! The none and process back ends.

use std::fs;

use super::{symbols, Builder, UNDEFINED_ADVICE};
use crate::message::Failure;
use crate::sandbox::interface::Exports;
use crate::sandbox::recipes::{self, Abi};
use crate::sandbox::request::{folder_of, BackEnd};
use crate::sandbox::step::Stop;
use crate::sandbox::work::PROGRAM;

impl Builder<'_> {
    /// From an archive, the linker takes only what is needed, so a file with `main` does no harm.
    pub(super) fn archive_sources(&self) -> Result<Exports, Failure> {
        let path = self.file(Abi::Native, "sources.a");
        self.archive(&path, self.source_objects(Abi::Native))?;
        Ok(Exports {
            place: "the sources",
            symbols: symbols::in_archive(&path)?,
        })
    }

    pub(super) fn build_native(&self) -> Result<(), Stop> {
        if self.request.builds(BackEnd::Process) {
            self.link_program()?;
            self.embed_program()?;
        }
        if self.request.builds(BackEnd::None) {
            self.build_none()?;
        }
        Ok(())
    }

    fn bindings_and_sources(&self) -> Vec<String> {
        let mut files = vec![self.file(Abi::Native, "bindings.o")];
        if self.request.libraries.is_empty() {
            files.push(self.file(Abi::Native, "sources.a"));
        }
        files
    }

    fn build_none(&self) -> Result<(), Stop> {
        let object = self.file(Abi::Native, "none.o");
        self.compile_guest(
            Abi::Native,
            &self.work.path("sandbox/guest/none.c"),
            &object,
        )
        .run()?;
        let step = self.tools.compiler.step("the none back end does not link");
        step.with(recipes::NONE_LINK)
            .with(["-o", &self.member(BackEnd::None), &object])
            .with(self.bindings_and_sources())
            .run()?;
        self.hide_all_but_module(BackEnd::None)
    }

    fn link_program(&self) -> Result<(), Stop> {
        let folder = "sandbox/guest/process";
        let objects = self.compile_guest_folder(Abi::Native, folder, recipes::PROCESS_COMPILE)?;
        let complaint = format!("the process back end does not link. {UNDEFINED_ADVICE}");
        let step = self.tools.compiler.step(complaint);
        step.with(recipes::PROCESS_LINK)
            .with(["-o", &self.work.path(PROGRAM)])
            .with(objects)
            .with(self.bindings_and_sources())
            .with(
                self.request
                    .libraries
                    .iter()
                    .flat_map(|library| with_run_path(library)),
            )
            .with(recipes::PROCESS_LIBRARIES)
            .run()
    }

    /// The assembler gets a plain name, whatever characters the folder's path has.
    fn embed_program(&self) -> Result<(), Stop> {
        let source = self.work.path("sandbox/guest/process_image.c");
        self.compile_guest(Abi::Native, &source, &self.member(BackEnd::Process))
            .with([format!("-DMOAT_PROGRAM=\"{PROGRAM}\"")])
            .inside(&self.work.path("."))
            .run()
    }
}

/// The loader looks for the library's soname, which lies beside the path or where that leads.
fn with_run_path(library: &str) -> Vec<String> {
    let target = fs::canonicalize(library).map(|path| path.to_string_lossy().into_owned());
    let mut arguments = vec![library.to_owned()];
    for path in [library, target.as_deref().unwrap_or(library)] {
        arguments.extend(["-Xlinker".to_owned(), format!("-rpath={}", folder_of(path))]);
    }
    arguments
}
