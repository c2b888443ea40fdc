//! What clang's arguments ask for, as far as Moat needs to know, and Moat's own among them.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::joined;
use crate::message::{reason, Failure, Status};

const STOP_BEFORE_LINKING: &[&str] = &[
    "-c",
    "-S",
    "-E",
    "-M",
    "-MM",
    "-r",
    "-fsyntax-only",
    "--precompile",
    "--analyze",
    "-emit-ast",
];

/// Options whose next argument is no input.
const TAKE_A_VALUE: &[&str] = &[
    "-o",
    "-x",
    "-D",
    "-U",
    "-I",
    "-L",
    "-B",
    "-T",
    "-u",
    "-z",
    "-e",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-include",
    "-include-pch",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "--sysroot",
    "-target",
    "--param",
    "-mllvm",
    "-Xclang",
    "-Xassembler",
    "-Xpreprocessor",
    "-Xlinker",
];

const HEADER_ENDINGS: &[&str] = &[".h", ".H", ".hh", ".hpp", ".hxx"];

/// Each brings a malloc of its own.
const RIVALS: &[&str] = &["address", "hwaddress", "memory", "thread", "leak", "scudo"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Linking {
    None,
    Dynamic,
    Static,
}

pub struct Request {
    /// Those for clang.
    pub arguments: Vec<OsString>,
    pub plugin_options: Vec<OsString>,
    pub linking: Linking,
}

impl Request {
    pub fn parse(mut arguments: Vec<OsString>) -> Result<Self, Failure> {
        let is_own = |word: &OsString| word.as_bytes().starts_with(b"-fmoat-");
        let plugin_options = plugin_options(arguments.iter().filter(|word| is_own(word)))?;
        arguments.retain(|word| !is_own(word));
        let words = Vec::from_iter(arguments.iter().flat_map(|word| expanded(word)));
        refuse_rivals(&words)?;
        Ok(Self {
            linking: linking(&words),
            arguments,
            plugin_options,
        })
    }
}

fn plugin_options<'a>(own: impl Iterator<Item = &'a OsString>) -> Result<Vec<OsString>, Failure> {
    let mut options = Vec::new();
    let mut writes_only = false;
    for word in own {
        if word == "-fmoat-checks=all" || word == "-fmoat-checks=writes" {
            writes_only = word == "-fmoat-checks=writes";
        } else if let Some(path) = word.as_bytes().strip_prefix(b"-fmoat-ignorelist=") {
            let path = Path::new(OsStr::from_bytes(path));
            check_ignore_list(path)?;
            options.push(joined("-moat-ignorelist=", path));
        } else {
            return Err(usage(format!(
                "unknown option '{}'. Moat's are -fmoat-checks=all, -fmoat-checks=writes and \
                 -fmoat-ignorelist=FILE",
                word.to_string_lossy()
            )));
        }
    }
    options.extend(writes_only.then(|| "-moat-writes-only".into()));
    Ok(options)
}

/// LLVM reads it, but takes a misspelt kind of entry for one that somebody else knows.
fn check_ignore_list(path: &Path) -> Result<(), Failure> {
    let name = path.display();
    let bytes = fs::read(path).map_err(|error| {
        usage(format!(
            "cannot read the ignore list {name}: {}",
            reason(&error)
        ))
    })?;
    let starts = ["#", "[", "fun:", "src:", "global:", "type:", "mainfile:"];
    let is_bad =
        |line: &str| !line.is_empty() && !starts.iter().any(|start| line.starts_with(start));
    match String::from_utf8_lossy(&bytes)
        .lines()
        .map(str::trim)
        .position(is_bad)
    {
        Some(index) => Err(usage(format!(
            "bad ignore list {name}: line {} must start with fun: or src:",
            index + 1
        ))),
        None => Ok(()),
    }
}

/// The words of an `@FILE`. A quoted name with a space counts as two inputs, which does no harm.
fn expanded(word: &OsStr) -> Vec<String> {
    let path = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
    match path.filter(|path| Path::new(path).is_file()).map(fs::read) {
        Some(Ok(bytes)) => String::from_utf8_lossy(&bytes)
            .split_whitespace()
            .map(|word| word.trim_matches(['"', '\'']).to_owned())
            .collect(),
        _ => vec![word.to_string_lossy().into_owned()],
    }
}

fn refuse_rivals(words: &[String]) -> Result<(), Failure> {
    let lists = words
        .iter()
        .filter_map(|word| word.strip_prefix("-fsanitize="));
    match lists
        .flat_map(|list| list.split(','))
        .find(|name| RIVALS.contains(name))
    {
        Some(name) => Err(usage(format!(
            "-fsanitize={name} replaces malloc, and so cannot be used with Moat's checks"
        ))),
        None => Ok(()),
    }
}

/// Naming the library would itself make clang link, as in `cc -v` or when precompiling a header.
fn linking(words: &[String]) -> Linking {
    let mut has_input = false;
    let mut language = "none";
    let mut is_static = false;
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if STOP_BEFORE_LINKING.contains(&word) {
            return Linking::None;
        }
        if TAKE_A_VALUE.contains(&word) {
            let value = words.next().unwrap_or_default();
            language = if word == "-x" { value } else { language };
        } else if let Some(value) = word.strip_prefix("-x") {
            language = value;
        } else if word == "-" || !word.starts_with('-') {
            has_input |= match language {
                "none" => !HEADER_ENDINGS.iter().any(|ending| word.ends_with(ending)),
                named => !named.ends_with("-header"),
            };
        } else {
            has_input |= word.starts_with("-l") || word == "-Wl,--whole-archive";
            is_static |= ["-static", "--static", "-static-pie"].contains(&word);
        }
    }
    match (has_input, is_static) {
        (false, _) => Linking::None,
        (true, false) => Linking::Dynamic,
        (true, true) => Linking::Static,
    }
}

fn usage(message: String) -> Failure {
    Failure::new(Status::Usage, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_library_is_named_only_where_clang_would_link_anyway() {
        for (line, expected) in [
            ("a.c", Linking::Dynamic),
            ("-shared a.o -o liba.so", Linking::Dynamic),
            ("-x c - -o a", Linking::Dynamic),
            ("-MD -MF a.d a.c", Linking::Dynamic),
            ("-Xlinker -E a.o", Linking::Dynamic),
            ("-o a -lmain", Linking::Dynamic),
            ("-static a.c", Linking::Static),
            ("a.c -c", Linking::None),
            ("-r a.o b.o -o c.o", Linking::None),
            ("-v", Linking::None),
            ("-I folder --version", Linking::None),
            ("a.h -o a.pch", Linking::None),
            ("-x c++-header a.txt -o a.pch", Linking::None),
            ("-xc-header a.txt", Linking::None),
        ] {
            let words = Vec::from_iter(line.split(' ').map(str::to_owned));
            assert_eq!(linking(&words), expected, "{line}");
        }
    }
}
