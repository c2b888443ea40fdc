//! The options of `moat sandbox bind`, and their checks.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::{env, fs, io, thread};

use glob::Pattern;

use super::misused;
use crate::message::{self, Failure};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum BackEnd {
    None,
    Wasm,
    Process,
}

impl BackEnd {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Wasm => "wasm",
            Self::Process => "process",
        }
    }
}

#[derive(clap::Args)]
pub struct Options {
    /// A path, or a name on the include path [repeatable; included in order]
    #[arg(long = "header", value_name = "H", required = true)]
    headers: Vec<String>,

    /// A shared library, for the none and process back ends [repeatable]
    #[arg(
        long = "library",
        value_name = "SO",
        required_unless_present = "sources"
    )]
    libraries: Vec<String>,

    /// A source file, or a folder for the *.c files right in it [repeatable]
    #[arg(long, value_name = "PATH")]
    sources: Vec<String>,

    /// Where the results go
    #[arg(long, value_name = "DIR")]
    out: String,

    /// A C identifier that names the results [default: from the last header]
    #[arg(long)]
    name: Option<String>,

    /// Separated by commas [default: all that the inputs allow]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    back_ends: Vec<BackEnd>,

    /// Bind only this function, or those that match this glob [repeatable]
    #[arg(long, value_name = "FUNCTION")]
    only: Vec<Pattern>,

    /// Leave out this source file, or those that match this glob [repeatable]
    #[arg(long, value_name = "FILE")]
    exclude: Vec<Pattern>,

    /// Look for headers here [repeatable]
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<String>,

    /// Define a macro for the headers and the sources [repeatable]
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    definitions: Vec<String>,

    /// Compile the sources with this flag [repeatable]
    #[arg(long = "cflag", value_name = "FLAG", allow_hyphen_values = true)]
    flags: Vec<String>,

    /// Like --cflag, but for WebAssembly alone [repeatable]
    #[arg(long = "wasm-cflag", value_name = "FLAG", allow_hyphen_values = true)]
    wasm_flags: Vec<String>,

    /// How many compilers may run at once [default: one for each processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// All paths are absolute.
pub struct Request {
    pub name: String,
    /// As they stand after `#include`.
    pub headers: Vec<String>,
    pub libraries: Vec<String>,
    pub sources: Vec<String>,
    pub source_folders: Vec<String>,
    pub out: String,
    pub back_ends: Vec<BackEnd>,
    pub only: Vec<Pattern>,
    pub include_folders: Vec<String>,
    pub definitions: Vec<(String, String)>,
    pub flags: Vec<String>,
    pub wasm_flags: Vec<String>,
    pub jobs: usize,
}

impl Request {
    pub fn new(options: Options) -> Result<Self, Failure> {
        let include_folders = each(&options.include_folders, include_folder)?;
        let sources = sources(&options)?;
        let source_folders = distinct(sources.iter().map(|file| folder_of(file)));
        let search_path = [&include_folders[..], &source_folders].concat();
        let jobs = options.jobs.or(thread::available_parallelism().ok());
        Ok(Self {
            name: name(&options)?,
            headers: each(&options.headers, |name| header(name, &search_path))?,
            libraries: each(&options.libraries, |path| absolute("--library", path))?,
            sources,
            source_folders,
            out: absolute("--out", &options.out)?,
            back_ends: back_ends(&options)?,
            only: options.only,
            include_folders,
            definitions: each(&options.definitions, definition)?,
            flags: options.flags,
            wasm_flags: options.wasm_flags,
            jobs: jobs.map_or(1, NonZeroUsize::get),
        })
    }

    pub fn builds(&self, back_end: BackEnd) -> bool {
        self.back_ends.contains(&back_end)
    }

    pub fn builds_native(&self) -> bool {
        self.builds(BackEnd::None) || self.builds(BackEnd::Process)
    }
}

pub fn folder_of(file: &str) -> String {
    let folder = Path::new(file).parent().unwrap_or(Path::new("/"));
    folder.to_string_lossy().into_owned()
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_in_identifier)
}

fn is_in_identifier(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn each<T>(
    values: &[String],
    check: impl Fn(&str) -> Result<T, Failure>,
) -> Result<Vec<T>, Failure> {
    values.iter().map(|value| check(value)).collect()
}

fn distinct(values: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut kept = Vec::new();
    for value in values {
        if !kept.contains(&value) {
            kept.push(value);
        }
    }
    kept
}

pub fn unreadable(option: &str, path: &str, error: &io::Error) -> Failure {
    misused(format!("{option} {path}: {}", message::reason(error)))
}

fn absolute(option: &str, path: impl AsRef<Path>) -> Result<String, Failure> {
    let path = path.as_ref();
    if path.as_os_str().is_empty() {
        return Err(misused(format!("{option} is empty")));
    }
    let current = env::current_dir().map_err(|error| unreadable(option, ".", &error))?;
    let whole = PathBuf::from_iter(current.join(path).components());
    let text = whole.into_os_string().into_string();
    text.map_err(|path| misused(format!("{option} {path:?}: the path is not UTF-8")))
}

fn name(options: &Options) -> Result<String, Failure> {
    let last_header = options.headers.last().map_or("", String::as_str);
    let name = options.name.clone().unwrap_or_else(|| stem(last_header));
    if !is_identifier(&name) {
        let message = format!("the name '{name}' is not a C identifier. Choose one with --name");
        return Err(misused(message));
    }
    Ok(name)
}

fn stem(path: &str) -> String {
    let stem = Path::new(path).file_stem().unwrap_or_default();
    stem.to_string_lossy()
        .replace(|character| !is_in_identifier(character), "_")
}

fn back_ends(options: &Options) -> Result<Vec<BackEnd>, Failure> {
    let mut chosen = options.back_ends.clone();
    if chosen.is_empty() {
        chosen = vec![BackEnd::None, BackEnd::Process];
        chosen.extend((!options.sources.is_empty()).then_some(BackEnd::Wasm));
    }
    if chosen.contains(&BackEnd::Wasm) && options.sources.is_empty() {
        return Err(misused(
            "the wasm back end compiles the library itself, so it needs --sources",
        ));
    }
    chosen.sort();
    chosen.dedup();
    Ok(chosen)
}

fn include_folder(path: &str) -> Result<String, Failure> {
    fs::read_dir(path).map_err(|error| unreadable("-I", path, &error))?;
    absolute("-I", path)
}

/// A name that is not found here is left to the compiler's own include path.
fn header(name: &str, search_path: &[String]) -> Result<String, Failure> {
    let in_folders = search_path
        .iter()
        .map(|folder| Path::new(folder).join(name));
    let mut candidates = [PathBuf::from(name)].into_iter().chain(in_folders);
    let (open, path, close) = match candidates.find(|path| path.is_file()) {
        Some(path) => ('"', absolute("--header", path)?, '"'),
        None if Path::new(name).is_dir() => {
            return Err(misused(format!("--header {name}: this is a folder")));
        }
        None => ('<', name.to_owned(), '>'),
    };
    if path.is_empty() || path.contains([close, '\n', '\r']) {
        return Err(misused(format!(
            "--header {name}: #include cannot spell this path"
        )));
    }
    Ok(format!("{open}{path}{close}"))
}

fn definition(text: &str) -> Result<(String, String), Failure> {
    let (head, value) = text.split_once('=').unwrap_or((text, "1"));
    let name = head.split_once('(').map_or(head, |(name, _)| name);
    if !is_identifier(name) || text.contains(['\n', '\r']) || text.ends_with('\\') {
        return Err(misused(format!(
            "-D {text}: write NAME or NAME=VALUE, on one line"
        )));
    }
    Ok((head.to_owned(), value.to_owned()))
}

fn sources(options: &Options) -> Result<Vec<String>, Failure> {
    let mut files = distinct(each(&options.sources, source_files)?.concat());
    for pattern in &options.exclude {
        if !files.iter().any(|file| is_excluded(file, pattern)) {
            message::say(&format!("warning: --exclude {pattern} matches no source"));
        }
    }
    files.retain(|file| {
        !options
            .exclude
            .iter()
            .any(|pattern| is_excluded(file, pattern))
    });
    if files.is_empty() && !options.sources.is_empty() {
        return Err(misused("--exclude leaves no source to compile"));
    }
    Ok(files)
}

/// A pattern may match the whole path, or what follows any slash in it.
fn is_excluded(file: &str, pattern: &Pattern) -> bool {
    let options = glob::MatchOptions {
        require_literal_separator: true,
        ..glob::MatchOptions::new()
    };
    let ends = file.match_indices('/').map(|(at, _)| &file[at + 1..]);
    ends.chain([file])
        .any(|end| pattern.matches_with(end, options))
}

fn source_files(path: &str) -> Result<Vec<String>, Failure> {
    let refuse = |error| unreadable("--sources", path, &error);
    if !fs::metadata(path).map_err(refuse)?.is_dir() {
        return Ok(vec![absolute("--sources", path)?]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path).map_err(refuse)? {
        let file = entry.map_err(refuse)?.path();
        if file.extension().is_some_and(|extension| extension == "c") && file.is_file() {
            files.push(absolute("--sources", file)?);
        }
    }
    if files.is_empty() {
        return Err(misused(format!(
            "--sources {path}: there is no *.c file right in this folder. Give each folder that \
             has some"
        )));
    }
    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_name_is_an_identifier() {
        assert_eq!(stem("/usr/include/md4c-html.h"), "md4c_html");
        assert_eq!(stem("graphite2/Segment.h"), "Segment");
    }

    #[test]
    fn exclude_matches_whole_components_at_the_end_of_a_path() {
        let excludes = |text| is_excluded("/tests/zlib/gzlib.c", &Pattern::new(text).unwrap());
        for pattern in ["gzlib.c", "gz*", "zlib/*.c", "/tests/zlib/gzlib.c"] {
            assert!(excludes(pattern), "{pattern}");
        }
        for pattern in ["lib.c", "test*", "zlib"] {
            assert!(!excludes(pattern), "{pattern}");
        }
    }
}
