//! Suite files.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::Deserialize;
use toml::Spanned;

use super::values::{self, Arguments, Name, Runs, Seconds, Text, Variable};
use super::{files, results, MOST_WORKLOADS};
use crate::options;

const VERSION: i64 = 1;
const LARGEST_FILE_MIB: u64 = 1;
const FOLDER_MARK: &str = "{suite}";

#[derive(Debug, Default)]
pub struct Suite {
    pub allocators: Vec<Allocator>,
    pub workloads: Vec<Workload>,
}

/// One with neither a library nor a base is Moat.
#[derive(Debug)]
pub struct Allocator {
    pub row: results::Allocator,
    pub base: Option<Base>,
}

/// The allocator from which a row takes its library and first settings.
#[derive(Debug)]
pub struct Base {
    pub name: String,
    pub origin: String,
}

#[derive(Debug, Default)]
pub struct Workload {
    pub name: String,
    pub group: Option<String>,
    pub command: Vec<OsString>,
    pub env: BTreeMap<String, String>,
    pub client: Option<Vec<OsString>>,
    pub floor: Option<Vec<OsString>>,
    pub stdin: Option<PathBuf>,
    /// `None` is an empty folder for each run.
    pub directory: Option<PathBuf>,
    pub most_runs: Option<u32>,
    pub timeout: Option<Duration>,
    pub compare_output: bool,
    /// The file and line that define it, for messages.
    pub origin: Option<String>,
    pub stdin_origin: Option<String>,
    pub directory_origin: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    allocator: Vec<AllocatorEntry>,
    #[serde(default)]
    workload: Vec<WorkloadEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an [[allocator]] table")]
struct AllocatorEntry {
    name: Spanned<Name>,
    library: Option<Text>,
    base: Option<Spanned<Name>>,
    options: Option<Spanned<Text>>,
    #[serde(default)]
    env: BTreeMap<Variable, Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[workload]] table")]
struct WorkloadEntry {
    name: Spanned<Name>,
    group: Option<Name>,
    command: Arguments,
    #[serde(default)]
    env: BTreeMap<Variable, Text>,
    client: Option<Arguments>,
    floor: Option<Arguments>,
    stdin: Option<Spanned<Text>>,
    directory: Option<Spanned<Text>>,
    runs: Option<Runs>,
    timeout: Option<Seconds>,
    compare_output: Option<bool>,
}

pub fn read(path: &Path) -> Result<Suite, String> {
    let file = path.display().to_string();
    let refuse = |problem: String| format!("{file}: {problem}");
    let text = files::read_text(path, LARGEST_FILE_MIB).map_err(refuse)?;
    let folder = files::absolute(files::folder_of(path)).map_err(refuse)?;
    Source {
        file: &file,
        folder: &folder,
        text: &text,
    }
    .parse()
}

struct Source<'a> {
    file: &'a str,
    folder: &'a str,
    text: &'a str,
}

impl Source<'_> {
    fn parse(&self) -> Result<Suite, String> {
        self.check_version()?;
        let File {
            allocator,
            workload,
            ..
        } = self.deserialize()?;
        if !(1..=MOST_WORKLOADS).contains(&workload.len()) {
            return Err(format!(
                "{}: a suite has 1 to {MOST_WORKLOADS} [[workload]] tables",
                self.file
            ));
        }
        self.check_unique(allocator.iter().map(|entry| &entry.name))?;
        self.check_unique(workload.iter().map(|entry| &entry.name))?;
        let allocators = allocator.into_iter().map(|entry| self.allocator(entry));
        Ok(Suite {
            allocators: allocators.collect::<Result<_, _>>()?,
            workloads: workload
                .into_iter()
                .map(|entry| self.workload(entry))
                .collect(),
        })
    }

    /// Before the rest, or a later version's keys would be called mistakes.
    fn check_version(&self) -> Result<(), String> {
        #[derive(Deserialize)]
        struct Head {
            version: Option<Spanned<i64>>,
        }
        match self.deserialize::<Head>()?.version {
            None => Err(format!(
                "{}:1: a suite begins with version = {VERSION}",
                self.file
            )),
            Some(version) if *version.get_ref() == VERSION => Ok(()),
            Some(version) => Err(format!(
                "{}: it has version {}, and this moat reads version {VERSION}",
                self.place(&version),
                version.get_ref()
            )),
        }
    }

    fn deserialize<Value: DeserializeOwned>(&self) -> Result<Value, String> {
        toml::from_str(self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let message = error
                .message()
                .replace("expected i64", "expected a whole number");
            let message = message.replace("expected f64", "expected a number");
            let words = message.lines().map(str::to_owned);
            let words: Vec<String> = words.chain(self.oddity(offset)).collect();
            format!("{}: {}", self.line_of(offset), words.join("; "))
        })
    }

    /// Names a character that an editor hides, or that passes for a space or a quote.
    fn oddity(&self, offset: usize) -> Option<String> {
        let rest = self.text.get(offset..)?;
        match rest.chars().next()? {
            '\r' if !rest.starts_with("\r\n") => {
                Some("found a carriage return with no line feed after it".to_owned())
            }
            ' '..='~' | '\t' | '\r' | '\n' => None,
            other => Some(format!("found U+{:04X}", u32::from(other))),
        }
    }

    fn place<Value>(&self, value: &Spanned<Value>) -> String {
        self.line_of(value.span().start)
    }

    fn line_of(&self, offset: usize) -> String {
        let ends = self.text.bytes().take(offset).filter(|byte| *byte == b'\n');
        format!("{}:{}", self.file, ends.count() + 1)
    }

    fn check_unique<'n>(
        &self,
        mut names: impl Iterator<Item = &'n Spanned<Name>>,
    ) -> Result<(), String> {
        let mut seen = BTreeSet::new();
        match names.find(|name| !seen.insert(&name.get_ref().0)) {
            Some(name) => Err(format!(
                "{}: the name '{}' is used twice",
                self.place(name),
                name.get_ref().0
            )),
            None => Ok(()),
        }
    }

    fn allocator(&self, entry: AllocatorEntry) -> Result<Allocator, String> {
        let place = self.place(&entry.name);
        let name = entry.name.into_inner().0;
        values::check_not_reserved(&name).map_err(|problem| format!("{place}: {problem}"))?;
        if entry.library.is_some() && entry.base.is_some() {
            return Err(format!(
                "{place}: {name} can have a library or a base, not both"
            ));
        }
        if entry.library.is_none() && entry.base.is_none() && entry.options.is_none() {
            return Err(format!(
                "{place}: {name} needs a library, a base such as \"jemalloc\", or options for Moat"
            ));
        }
        // Another build of Moat may know other options.
        if let (Some(text), None) = (&entry.options, &entry.library) {
            options::check(text.get_ref().0.as_bytes())
                .map_err(|problem| format!("{}: {problem}", self.place(text)))?;
        }
        let row = results::Allocator {
            name,
            library: entry
                .library
                .map(|text| self.path(text).display().to_string()),
            options: entry.options.map(|text| self.expand(text.into_inner())),
            env: self.variables(entry.env),
            absent: None,
        };
        let base = entry.base.map(|name| Base {
            origin: self.place(&name),
            name: name.into_inner().0,
        });
        Ok(Allocator { row, base })
    }

    fn workload(&self, entry: WorkloadEntry) -> Workload {
        let arguments = |list: Arguments| {
            list.0
                .into_iter()
                .map(|text| self.expand(text).into())
                .collect()
        };
        Workload {
            origin: Some(self.place(&entry.name)),
            stdin_origin: entry.stdin.as_ref().map(|text| self.place(text)),
            directory_origin: entry.directory.as_ref().map(|text| self.place(text)),
            name: entry.name.into_inner().0,
            group: entry.group.map(|name| name.0),
            command: arguments(entry.command),
            env: self.variables(entry.env),
            client: entry.client.map(arguments),
            floor: entry.floor.map(arguments),
            stdin: entry.stdin.map(|text| self.path(text.into_inner())),
            directory: entry.directory.map(|text| self.path(text.into_inner())),
            most_runs: entry.runs.map(|runs| runs.0),
            timeout: entry.timeout.map(|seconds| seconds.0),
            compare_output: entry.compare_output.unwrap_or(true),
        }
    }

    fn variables(&self, table: BTreeMap<Variable, Text>) -> BTreeMap<String, String> {
        table
            .into_iter()
            .map(|(name, text)| (name.0, self.expand(text)))
            .collect()
    }

    fn expand(&self, text: Text) -> String {
        text.0.replace(FOLDER_MARK, self.folder)
    }

    fn path(&self, text: Text) -> PathBuf {
        Path::new(self.folder).join(self.expand(text))
    }
}

#[cfg(test)]
mod tests;
