//! From a process's mappings and memory to a verdict, and that as text.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::beacon::{self, Beacon, Standing};
use super::mappings::{self, Mapping};
use crate::launch::Library;
use crate::message::{escape_controls, reason};
use crate::program::{Elf, Linkage};

#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Protection {
    Protected,
    Unprotected,
    #[default]
    Unknown,
}

#[derive(Default, Serialize)]
pub struct Verdict {
    version: u32,
    pid: u32,
    pub status: Protection,
    program: Option<String>,
    reason: Option<String>,
    release: Option<String>,
    library: Option<String>,
    library_replaced: Option<bool>,
    libc_guard: Option<bool>,
    options: Option<Vec<String>>,
}

pub fn examine(pid: u32) -> Verdict {
    let process = PathBuf::from(format!("/proc/{pid}"));
    let name = read(&process.join("comm")).ok();
    let mut verdict = Verdict {
        version: 1,
        pid,
        program: name.map(|name| name.trim_end_matches('\n').to_owned()),
        ..Verdict::default()
    };
    match living_task(&process) {
        Ok((task, mappings)) => verdict.judge(&task, &mappings),
        Err(why) => verdict.reason = Some(why),
    }
    verdict
}

fn read(path: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned())
}

/// The main thread may have ended before the others.
fn living_task(process: &Path) -> Result<(PathBuf, Vec<Mapping>), String> {
    let tasks = fs::read_dir(process.join("task")).map_err(|_| "there is no such process")?;
    for task in tasks.flatten().map(|entry| entry.path()) {
        match read(&task.join("maps")) {
            Ok(maps) if !maps.is_empty() => return Ok((task, mappings::parse(&maps))),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return Err(format!("{}; try as root", reason(&error)))
            }
            _ => {}
        }
    }
    Err("it has ended, or is a part of the kernel".into())
}

/// runtime/shim/beacon.c makes it.
fn is_idle_mark(mapping: &Mapping) -> bool {
    let pages = (mapping.end - mapping.start) / rustix::param::page_size() as u64;
    mapping.permissions == "-w-p" && mapping.path.is_empty() && pages == 3
}

fn why_absent(task: &Path) -> &'static str {
    let linkage = File::open(task.join("exe")).ok().and_then(Elf::read);
    let environment = read(&task.join("environ")).unwrap_or_default();
    let asks = |entry: &str| entry.starts_with("LD_PRELOAD=") && entry.contains("libmoat");
    if linkage.is_some_and(|elf| elf.linkage == Linkage::Static) {
        "it is statically linked, without libmoat.a"
    } else if environment.split('\0').any(asks) {
        "LD_PRELOAD names Moat, but the loader could not or would not load it"
    } else {
        "Moat is not loaded"
    }
}

impl Verdict {
    fn judge(&mut self, task: &Path, mappings: &[Mapping]) {
        self.status = Protection::Unprotected;
        let Ok(memory) = File::open(task.join("mem")) else {
            return self.judge_by_mappings(task, mappings);
        };
        let beacons = mappings::modules(mappings).filter_map(|module| {
            let address = beacon::locate(&memory, module.start)?;
            Some((module, beacon::read_at(&memory, address)?))
        });
        // A program with libmoat.a may have the shared library preloaded too.
        match beacons.max_by_key(|(_, beacon)| beacon.standing) {
            Some((module, beacon)) => {
                self.note_library(module);
                self.judge_by_beacon(beacon, mappings);
            }
            None => self.reason = Some(why_absent(task).into()),
        }
    }

    fn note_library(&mut self, module: &Mapping) {
        self.library = Some(module.path.clone());
        self.library_replaced = Some(module.is_deleted);
    }

    fn judge_by_beacon(&mut self, beacon: Beacon, mappings: &[Mapping]) {
        match beacon.standing {
            Standing::Serving => self.status = Protection::Protected,
            Standing::NotStarted => {
                self.status = Protection::Unknown;
                self.reason = Some("it is still starting".into());
                return;
            }
            Standing::OptedOut => self.reason = Some("it has opted out, with enabled=off".into()),
            Standing::Bypassed => {
                let holds = |each: &&Mapping| (each.start..each.end).contains(&beacon.malloc);
                let owner = mappings.iter().find(holds).map_or("?", |each| &each.path);
                let share = match beacon.heap_is_used {
                    true => ", and only some of its blocks may be Moat's",
                    false => "",
                };
                self.reason = Some(format!("it takes malloc from {owner}{share}"));
            }
        }
        self.libc_guard = Some(beacon.guards_libc);
        self.release = Some(beacon.release);
        self.options = Some(beacon.options);
    }

    /// Reading memory takes the right to trace, which Yama and containers often withhold.
    fn judge_by_mappings(&mut self, task: &Path, mappings: &[Mapping]) {
        let executable = File::open(task.join("exe")).ok();
        let is_linked = executable.is_some_and(|file| beacon::locate(&file, 0).is_some());
        let is_moat = |module: &&Mapping| Library::is_named(Path::new(&module.path));
        match mappings::modules(mappings).find(is_moat) {
            _ if is_linked => self.status = Protection::Protected,
            None => self.reason = Some(why_absent(task).into()),
            Some(module) => {
                self.note_library(module);
                if mappings.iter().any(is_idle_mark) {
                    self.reason = Some("it has opted out, or has a malloc of its own".into());
                } else {
                    self.status = Protection::Protected;
                }
            }
        }
    }

    fn details(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(library) = &self.library {
            let release = self.release.as_ref().map(|release| format!(" {release}"));
            lines.push(format!(
                "Moat{} is in {library}",
                release.unwrap_or_default()
            ));
        }
        if self.library_replaced == Some(true) {
            lines.push("that file has since been replaced or removed".into());
        }
        if self.status != Protection::Protected {
            return lines;
        }
        if self.libc_guard == Some(false) {
            lines.push("libc calls are not checked".into());
        }
        lines.push(match &self.options {
            Some(options) if options.is_empty() => "options: the defaults".into(),
            Some(options) => format!("options: {}", options.join(", ")),
            None => "options: unknown, without the right to trace it".into(),
        });
        lines
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = self.program.as_ref().map(|name| format!(" ({name})"));
        let reason = self.reason.as_ref().map(|reason| format!(": {reason}"));
        let words = match self.status {
            Protection::Protected => "is protected",
            Protection::Unprotected => "is not protected",
            Protection::Unknown => "cannot be examined",
        };
        let (name, reason) = (name.unwrap_or_default(), reason.unwrap_or_default());
        let first = format!("process {}{name} {words}{reason}", self.pid);
        write!(out, "{}", escape_controls(&first))?;
        for line in self.details() {
            write!(out, "\n  {}", escape_controls(&line))?;
        }
        Ok(())
    }
}
