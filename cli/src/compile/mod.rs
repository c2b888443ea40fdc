//! The command line of clang for `moat cc` and `moat c++`.

mod clang;
mod request;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

pub use clang::Language;
use request::{Linking, Request};

use crate::launch::Library;
use crate::message::{Failure, Status};

const PLUGIN: &str = "moat-checks.so";

pub fn command(language: Language, arguments: Vec<OsString>) -> Result<Command, Failure> {
    let request = Request::parse(arguments)?;
    let mut command = Command::new(clang::find(language)?);
    let library = Library::locate()?;
    let plugin = library.with_file_name(PLUGIN);
    if !plugin.is_file() {
        let message = format!(
            "{} is missing. Install llvm-19-dev and build Moat again, or run make compiler",
            plugin.display()
        );
        return Err(Failure::new(Status::BadInstallation, message));
    }

    // Which of these are of use depends on the files, and none may draw a warning.
    command.arg("--start-no-unused-arguments");
    command.args([
        joined("-fplugin=", &plugin),
        joined("-fpass-plugin=", &plugin),
    ]);
    command.arg("-D__MOAT_CHECKS__");
    let headers = library
        .ancestors()
        .skip(2)
        .take(2)
        .map(|folder| folder.join("include"));
    for folder in headers
        .filter(|folder| folder.join("moat.h").is_file())
        .take(1)
    {
        command.arg("-idirafter").arg(folder);
    }
    for option in &request.plugin_options {
        command.args(["-Xclang", "-mllvm", "-Xclang"]).arg(option);
    }
    // First, so that its malloc wins.
    for word in for_linker(request.linking, &library) {
        command.arg("-Xlinker").arg(word);
    }
    command.arg("--end-no-unused-arguments");
    command.args(request.arguments);
    Ok(command)
}

fn for_linker(linking: Linking, library: &Path) -> Vec<OsString> {
    match linking {
        Linking::None => vec![],
        Linking::Static => vec![
            "--undefined=malloc".into(),
            library.with_extension("a").into(),
        ],
        Linking::Dynamic => vec![
            "--push-state".into(),
            "--no-as-needed".into(),
            library.into(),
            "--pop-state".into(),
            joined("-rpath=", library.parent().unwrap_or(library)),
        ],
    }
}

fn joined(option: &str, path: &Path) -> OsString {
    let mut word = OsString::from(option);
    word.push(path);
    word
}
