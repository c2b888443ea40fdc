//! Patterns that take leaks out of a listing, and how many each one took.

use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::sites::stacks_of;
use super::snapshot::Snapshot;
use super::totals::Amount;
use super::Choices;
use crate::message::{reason, Failure, Status};
use crate::recording::{Block, Reach, StackId, Stacks};
use crate::report::Frame;

const LONGEST_FILE: u64 = 1 << 20;

enum Subject {
    Anything,
    Function,
    ModuleName,
    ModulePath,
}

pub struct Pattern {
    text: String,
    subject: Subject,
    glob: CString,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (kind, name) = text.split_once(':').unwrap_or_default();
        let escaped = name.replace('\\', r"\\").replace('[', r"\[");
        let (subject, glob) = match kind {
            _ if name.is_empty() => None,
            "leak" => Some((Subject::Anything, unanchored(&escaped.replace('?', r"\?")))),
            "function" => Some((Subject::Function, escaped)),
            "module" if name.contains('/') => Some((Subject::ModulePath, escaped)),
            "module" => Some((Subject::ModuleName, escaped)),
            _ => None,
        }
        .ok_or_else(|| format!("'{text}' is not leak:TEXT, function:NAME or module:NAME"))?;
        Ok(Self {
            text: text.to_owned(),
            subject,
            glob: CString::new(glob).map_err(|_| "a pattern has a zero byte")?,
        })
    }

    pub fn matches(&self, frame: &Frame) -> bool {
        let fits = |name: &str| fits(&self.glob, name);
        let (function, module) = (frame.function.as_deref(), frame.module.as_deref());
        match self.subject {
            Subject::Anything => [function, frame.file.as_deref(), module]
                .into_iter()
                .flatten()
                .any(fits),
            Subject::Function => function.is_some_and(|name| {
                fits(name) || name.match_indices('(').any(|(at, _)| fits(&name[..at]))
            }),
            Subject::ModuleName => module
                .and_then(|path| path.rsplit('/').next())
                .is_some_and(fits),
            Subject::ModulePath => module.is_some_and(fits),
        }
    }
}

/// LeakSanitizer's patterns match any part of a name, unless `^` or `$` ties them to an end.
fn unanchored(pattern: &str) -> String {
    let (before, rest) = pattern
        .strip_prefix('^')
        .map_or(("*", pattern), |rest| ("", rest));
    let (rest, after) = rest
        .strip_suffix('$')
        .map_or((rest, "*"), |rest| (rest, ""));
    [before, rest, after].concat()
}

fn fits(glob: &CStr, name: &str) -> bool {
    // SAFETY: both strings end in a zero and outlive the call.
    CString::new(name)
        .is_ok_and(|name| unsafe { libc::fnmatch(glob.as_ptr(), name.as_ptr(), 0) } == 0)
}

pub struct Suppressions {
    patterns: Vec<Pattern>,
    taken: Vec<Amount>,
}

impl Suppressions {
    pub fn new(choices: &Choices) -> Result<Self, Failure> {
        let usage = |problem: String| Failure::new(Status::Usage, problem);
        let mut patterns = Vec::new();
        let typed = choices.patterns.iter().flat_map(|list| list.split(';'));
        for text in typed.map(str::trim).filter(|text| !text.is_empty()) {
            let pattern = Pattern::parse(text);
            patterns.push(pattern.map_err(|problem| usage(format!("--suppress: {problem}")))?);
        }
        for path in &choices.pattern_files {
            let name = path.display();
            let content =
                read(path).map_err(|error| usage(format!("{name}: {}", reason(&error))))?;
            for (number, line) in (1..).zip(content.lines().map(str::trim)) {
                if !line.is_empty() && !line.starts_with('#') {
                    let failed = |problem| usage(format!("{name}:{number}: {problem}"));
                    patterns.push(Pattern::parse(line).map_err(failed)?);
                }
            }
        }
        let taken = vec![Amount::default(); patterns.len()];
        Ok(Self { patterns, taken })
    }

    /// A leak goes if its stack matches, or that of the direct leak or the cycle that holds it.
    pub fn apply(&mut self, snapshots: &mut [Snapshot], stacks: &mut Stacks) {
        if self.patterns.is_empty() {
            return;
        }
        let by_stack = self.first_matches(snapshots, stacks);
        let own = |block: &Block| by_stack.get(&block.stack?).copied();
        for snapshot in snapshots {
            let blocks = snapshot.blocks.iter().map(|each| &each.block);
            let by_holder: HashMap<u64, usize> = blocks
                .filter(|block| matches!(block.reach, Reach::Direct | Reach::Cycle))
                .filter_map(|block| Some((block.holder, own(block)?)))
                .collect();
            snapshot.blocks.retain(|each| {
                let block = &each.block;
                let found = own(block).or_else(|| by_holder.get(&block.holder).copied());
                let found = found.filter(|_| block.reach != Reach::Reachable);
                if let Some(index) = found {
                    self.taken[index].add(Amount::of(1, block.size));
                }
                found.is_none()
            });
        }
    }

    /// Patterns see the allocator's function and libc's frames too, as LeakSanitizer's do.
    fn first_matches(
        &self,
        snapshots: &[Snapshot],
        stacks: &mut Stacks,
    ) -> HashMap<StackId, usize> {
        let mut by_frame = HashMap::new();
        let mut first_of = |frame: Frame| {
            let key = (frame.module.clone(), frame.to_string());
            let find = || self.patterns.iter().position(|each| each.matches(&frame));
            *by_frame.entry(key).or_insert_with(find)
        };
        stacks.keep_runtime_frames(true);
        let matched = stacks_of(snapshots).into_iter().filter_map(|stack| {
            let allocator = Frame {
                function: Some(stacks.function(stack).to_owned()),
                ..Frame::default()
            };
            let frames = stacks.frames(stack).into_iter().chain([allocator]);
            Some((stack, frames.filter_map(&mut first_of).min()?))
        });
        let matched = matched.collect();
        stacks.keep_runtime_frames(false);
        matched
    }

    pub fn lines(&self) -> Vec<String> {
        let line = |(pattern, taken): (&Pattern, &Amount)| match taken.blocks {
            0 => format!("Suppressed by {}: nothing.", pattern.text),
            _ => format!("Suppressed by {}: {taken}.", pattern.text),
        };
        self.patterns.iter().zip(&self.taken).map(line).collect()
    }
}

fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(LONGEST_FILE + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LONGEST_FILE {
        return Err(io::Error::other(
            "a file of patterns may have at most 1 MiB",
        ));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
