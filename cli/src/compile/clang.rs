//! Finding the clang that the plugin was built for.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::message::{Failure, Status};
use crate::program;

const VERSION: &str = "19";

#[derive(Clone, Copy)]
pub enum Language {
    C,
    Cxx,
}

pub fn find(language: Language) -> Result<PathBuf, Failure> {
    let (name, variable) = match language {
        Language::C => ("clang", "MOAT_CLANG"),
        Language::Cxx => ("clang++", "MOAT_CLANGXX"),
    };
    let usual = format!("{name}-{VERSION}");
    let chosen = env::var_os(variable).filter(|value| !value.is_empty());
    let found = match &chosen {
        Some(value) => program::find(value),
        None => program::find(usual.as_ref()).or_else(|_| program::find(name.as_ref())),
    };
    let refuse = |problem: String| {
        let advice =
            format!("Install the package clang-{VERSION}, or set {variable} to its {name}");
        Failure::new(Status::NotFound, format!("{problem}. {advice}"))
    };
    let wanted = chosen
        .as_deref()
        .map_or(usual.into(), OsStr::to_string_lossy);
    let path = found.map_err(|_| refuse(format!("{wanted} was not found")))?;
    match version_of(&path) {
        Some(version) if version == VERSION => Ok(path),
        Some(version) => Err(refuse(format!(
            "{} is clang {version}, and the checks need clang {VERSION}",
            path.display()
        ))),
        None => Err(refuse(format!("{} is not clang", path.display()))),
    }
}

/// Starting clang takes as long as compiling a short file, so Debian's own is known by its place.
fn version_of(path: &Path) -> Option<String> {
    if path
        .canonicalize()
        .ok()?
        .parent()?
        .ends_with(format!("lib/llvm-{VERSION}/bin"))
    {
        return Some(VERSION.to_owned());
    }
    let output = Command::new(path).arg("--version").output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let (_, rest) = text.split_once("clang version ")?;
    Some(rest.chars().take_while(char::is_ascii_digit).collect())
}
