//! Parses the headers with libclang, once for each way in which they will be compiled.

mod declarations;
mod macros;
mod types;
mod unit;

pub use declarations::*;
pub use macros::Forward;

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use clang::diagnostic::{Diagnostic, Severity};
use clang::{Clang, Index, TranslationUnit, Unsaved};

use super::recipes::{Abi, Recipes, GUEST_MACRO};
use super::request::BackEnd;
use super::{failed, misused, step, tools};
use crate::message::Failure;

/// Some headers, such as jpeglib.h, count on these without including them.
const PRELUDE: &str = "#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\n";

const MOST_SHOWN_ERRORS: usize = 10;

pub struct Headers {
    /// The lines that include them.
    pub includes: String,
    pub native: Declarations,
    /// If that back end is not built, this is only there if the headers happen to allow it.
    pub wasm: Option<Declarations>,
    /// What is left without MOAT_GUEST.
    pub host: Declarations,
    pub forwards: BTreeMap<String, Forward>,
}

pub fn read(recipes: &Recipes) -> Result<Headers, Failure> {
    let (clang, own_flags) = load_libclang(&recipes.tools.clang_resources)?;
    let index = Index::new(&clang, false, false);
    let parser = |abi| Parser {
        index: &index,
        file: recipes.work.path("headers.c"),
        flags: [own_flags.clone(), recipes.headers(abi)].concat(),
    };
    let (mut native_parser, wasm_parser) = (parser(Abi::Native), parser(Abi::Wasm));
    let builds_wasm = recipes.request.builds(BackEnd::Wasm);

    let lines = recipes
        .request
        .headers
        .iter()
        .map(|header| format!("#include {header}\n"));
    let mut includes = Vec::from_iter(lines).concat();
    let native = native_parser.read(&includes).or_else(|_| {
        includes.insert_str(0, PRELUDE);
        native_parser.read(&includes)
    });
    let native = native.map_err(|errors| explain(&errors, Abi::Native))?;
    let wasm = match wasm_parser.read(&includes) {
        Err(errors) if builds_wasm => return Err(explain(&errors, Abi::Wasm)),
        outcome => outcome.ok(),
    };

    let mut forwards = macros::forwards(&native);
    native_parser.keep_usable(&includes, &native, &mut forwards);
    if builds_wasm {
        wasm_parser.keep_usable(&includes, &native, &mut forwards);
    }

    native_parser.flags.retain(|flag| flag != GUEST_MACRO);
    let host = native_parser.read(&includes).map_err(|errors| {
        step::show(&errors.lines);
        failed("the headers do not compile without MOAT_GUEST, which is how the host sees them")
    })?;
    Ok(Headers {
        includes,
        native,
        wasm,
        host,
        forwards,
    })
}

/// Prefers the libclang that belongs to clang, and then returns the flags that lead to its headers.
fn load_libclang(resources: &str) -> Result<(Clang, Vec<String>), Failure> {
    const VARIABLE: &str = "LIBCLANG_PATH";
    let mut flags = vec!["-ferror-limit=0".to_owned()];
    let folder = Path::new(resources)
        .ancestors()
        .nth(2)
        .filter(|folder| has_libclang(folder));
    let chosen = env::var_os(VARIABLE);
    if let (Some(folder), None) = (folder, &chosen) {
        env::set_var(VARIABLE, folder);
        flags.push(format!("-resource-dir={resources}"));
    }
    let clang = Clang::new().map_err(|reason| {
        step::show(&reason);
        tools::not_installed("libclang", "libclang1-19")
    })?;
    Ok((clang, flags))
}

fn has_libclang(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        name.starts_with("libclang") && name.contains(".so") && !name.contains("-cpp")
    })
}

struct Errors {
    lines: String,
    /// What clang says of a `--header` that it cannot open.
    missing_header: Option<String>,
}

fn explain(errors: &Errors, abi: Abi) -> Failure {
    if let Some(text) = &errors.missing_header {
        return misused(format!(
            "--header: {text}. Give its path or its folder (-I), or install the library's -dev \
             package"
        ));
    }
    step::show(&errors.lines);
    failed(match abi {
        Abi::Native => {
            "the headers do not compile as C. They may need -I, -D, or another --header before them"
        }
        Abi::Wasm => {
            "the headers do not compile for WebAssembly. They may need -I, -D or --wasm-cflag. Or \
             do without wasm: --back-ends none,process"
        }
    })
}

struct Parser<'a> {
    index: &'a Index<'a>,
    file: String,
    flags: Vec<String>,
}

impl Parser<'_> {
    fn parse(&self, text: &str) -> Result<TranslationUnit<'_>, Errors> {
        let mut parser = self.index.parser(&self.file);
        parser
            .arguments(&self.flags)
            .unsaved(&[Unsaved::new(&self.file, text)]);
        parser.detailed_preprocessing_record(true);
        parser.parse().map_err(|error| Errors {
            lines: format!(
                "libclang refused its flags ({error}): {}",
                self.flags.join(" ")
            ),
            missing_header: None,
        })
    }

    fn read(&self, text: &str) -> Result<Declarations, Errors> {
        let unit = self.parse(text)?;
        let errors = errors(&unit);
        if errors.is_empty() {
            return Ok(unit::declarations(&unit));
        }
        let shown = errors
            .iter()
            .take(MOST_SHOWN_ERRORS)
            .map(Diagnostic::to_string);
        let own = errors
            .iter()
            .filter(|error| error.get_location().is_in_main_file());
        let missing_header = own
            .map(Diagnostic::get_text)
            .find(|text| text.contains("not found"));
        Err(Errors {
            lines: Vec::from_iter(shown).join("\n"),
            missing_header,
        })
    }

    /// A macro may have been undefined again, or use a name that only its callers declare.
    fn keep_usable(
        &self,
        includes: &str,
        declarations: &Declarations,
        forwards: &mut BTreeMap<String, Forward>,
    ) {
        if forwards.is_empty() {
            return;
        }
        let mut text = includes.to_owned();
        for (name, forward) in forwards.iter() {
            text += &macros::trial(declarations, name, forward);
        }
        let Ok(unit) = self.parse(&text) else {
            return forwards.clear();
        };
        let line_of = |error: &Diagnostic| error.get_location().get_expansion_location().line;
        let bad_lines = Vec::from_iter(errors(&unit).iter().map(line_of));
        let mut line = includes.lines().count() as u32;
        forwards.retain(|_, _| {
            line += 1;
            !bad_lines.contains(&line)
        });
    }
}

fn errors<'a>(unit: &'a TranslationUnit<'a>) -> Vec<Diagnostic<'a>> {
    let mut diagnostics = unit.get_diagnostics();
    diagnostics.retain(|diagnostic| diagnostic.get_severity() >= Severity::Error);
    diagnostics
}
