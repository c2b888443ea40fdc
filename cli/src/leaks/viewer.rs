//! Gathers snapshots from files or a running process, and shows them.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use super::choices::{Choices, Format};
use super::growth::Growth;
use super::growth_text;
use super::json::Json;
use super::listing::{self, Entry};
use super::output::{Output, Standard};
use super::sites::Sites;
use super::snapshot::Snapshot;
use super::suppressions::Suppressions;
use super::text::Text;
use super::totals::{Count, Totals};
use crate::control;
use crate::message::{self, Failure, Status};
use crate::recording::{Reach, Reader, Scope, Stacks};

/// As LeakSanitizer has it.
pub const LEAKED: u8 = 23;

pub struct Viewer<'a> {
    choices: &'a Choices,
    suppressions: Suppressions,
    output: Output,
    stacks: Stacks,
    snapshots: Vec<Snapshot>,
    /// Processes that gave no snapshot.
    missing: u64,
    /// Whether a snapshot is of a process that is known to be running.
    is_live: bool,
}

impl<'a> Viewer<'a> {
    /// Checks the choices. The listing goes to `standard` unless they name a file, which must not
    /// be one of `inputs`.
    pub fn new(
        choices: &'a Choices,
        standard: Standard,
        inputs: &[&PathBuf],
    ) -> Result<Self, Failure> {
        for folder in &choices.debug_folders {
            fs::read_dir(folder).map_err(|error| {
                let (folder, reason) = (folder.display(), message::reason(&error));
                Failure::new(Status::Usage, format!("--debug-dir {folder}: {reason}"))
            })?;
        }
        let inputs = Vec::from_iter(inputs.iter().copied().chain(&choices.pattern_files));
        Ok(Self {
            choices,
            suppressions: Suppressions::new(choices)?,
            output: match &choices.output {
                Some(path) => Output::open(path, &inputs)?,
                None => Output::Standard(standard),
            },
            stacks: Stacks::new(&choices.debug_folders),
            snapshots: Vec::new(),
            missing: 0,
            is_live: false,
        })
    }

    /// Lists the leaks of a running process, and returns the exit status.
    pub fn list_process(pid: u32, choices: &'a Choices) -> Result<u8, Failure> {
        let mut viewer = Self::new(choices, Standard::Output, &[])?;
        viewer.add_process(pid, choices.scope())?;
        viewer.list_with_status()
    }

    /// Returns the recording.
    pub fn add_process(&mut self, pid: u32, scope: Scope) -> Result<Vec<u8>, Failure> {
        let mut recording = Vec::new();
        control::snapshot(pid, scope as u8, &mut recording)?;
        let name = format!("the snapshot of process {pid}");
        if self
            .add(Reader::new(&recording[..], Path::new(&name))?)?
            .is_empty()
        {
            return Err(Failure::new(Status::Failed, format!("{name} is empty")));
        }
        self.is_live = true;
        Ok(recording)
    }

    /// Counts processes that gave no snapshot, so that the totals do not speak for them.
    pub fn add_missing(&mut self, count: u64) {
        self.missing += count;
    }

    /// Returns the snapshots that it held.
    pub fn add(&mut self, reader: Reader<impl Read>) -> Result<&[Snapshot], Failure> {
        let before = self.snapshots.len();
        self.snapshots
            .extend(Snapshot::read_all(reader, &mut self.stacks)?);
        Ok(&self.snapshots[before..])
    }

    pub fn list_with_status(self) -> Result<u8, Failure> {
        let is_whole = self.snapshots.iter().all(|each| each.problem().is_none());
        Ok(match (self.list()?, is_whole) {
            (true, _) => LEAKED,
            (false, true) => 0,
            (false, false) => Status::Failed as u8,
        })
    }

    /// Returns whether anything leaked.
    pub fn list(mut self) -> Result<bool, Failure> {
        if !self.choices.reachable {
            for snapshot in &mut self.snapshots {
                snapshot
                    .blocks
                    .retain(|each| each.block.reach != Reach::Reachable);
                snapshot.sizes.clear();
            }
        }
        // Before the suppressions, which may take every block of a listing that is cut short.
        let problems = Vec::from_iter(self.snapshots.iter().filter_map(Snapshot::problem));
        self.suppressions
            .apply(&mut self.snapshots, &mut self.stacks);
        self.snapshots.iter_mut().for_each(listing::sort);
        let sites = Sites::new(&self.snapshots, &mut self.stacks);
        let mut totals = Totals::default();
        self.snapshots.iter().for_each(|each| totals.add(each));
        totals.not_whole += self.missing;

        let mut notes = [totals.lines(), self.suppressions.lines()].concat();
        if totals.without_stack != 0 {
            let count = Count(totals.without_stack, "leak");
            let lack = format!("No stack is known for {count}.");
            if self.is_live {
                notes.push(format!("{lack} To get one for each later block:"));
                notes.push(format!("  moat ctl {} set trace=alloc", self.pid()));
            } else {
                notes.push(format!(
                    "{lack} Blocks get one while the program has trace=alloc."
                ));
            }
        }
        self.show(&notes, |mut output| self.write_listing(&mut output, &sites))?;
        for problem in problems {
            message::say(&format!("warning: {problem}"));
        }
        Ok(totals.leaked().blocks != 0)
    }

    fn write_listing(&self, output: &mut impl Write, sites: &Sites) -> std::io::Result<()> {
        let (mut text, mut json) = (Text::default(), Json::default());
        for snapshot in &self.snapshots {
            let entries: Box<dyn Iterator<Item = Entry>> = if self.choices.group {
                Box::new(listing::grouped(snapshot, sites).into_iter())
            } else {
                Box::new(listing::singly(snapshot, sites))
            };
            match self.choices.format {
                Format::Text => text.write(output, snapshot, entries)?,
                Format::Json => json.write(output, snapshot, entries)?,
            }
        }
        Ok(())
    }

    /// From the first snapshot to the second.
    pub fn compare(mut self) -> Result<(), Failure> {
        let failed = |problem: String| Err(Failure::new(Status::Failed, problem));
        let [old, new] = &self.snapshots[..] else {
            return failed("--growth needs files with one snapshot each".into());
        };
        if let Some(problem) = old.problem().or_else(|| new.problem()) {
            return failed(problem);
        }
        if old.process.nanoseconds > new.process.nanoseconds {
            return failed(
                "the first snapshot is the later one; --growth takes OLD, then NEW".into(),
            );
        }
        let sites = Sites::new([old, new], &mut self.stacks);
        let growth = Growth::new(old, new, &sites);
        let mut notes = Vec::new();
        if growth.sites.is_empty() {
            let pid = self.pid();
            notes = vec![
                "No block has a stack: either trace was off, or too little was kept for a sample to be in it.".to_owned(),
                "To see which lines grow in a running program:".to_owned(),
                format!("  moat ctl {pid} set trace=sampled   # if it was off; trace=alloc misses no small growth"),
                format!("  moat ctl {pid} snapshot old.moat"),
                format!("  moat leaks --growth old.moat --pid {pid}   # after some MiB of growth"),
            ];
        }
        self.show(&notes, |mut output| match self.choices.format {
            Format::Text => growth_text::write(&mut output, &growth, self.choices.reachable),
            Format::Json => Json::default().write_growth(&mut output, &growth),
        })
    }

    /// The notes end a text, and go to stderr where the user would not see that.
    fn show(
        &self,
        notes: &[String],
        body: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
    ) -> Result<(), Failure> {
        let is_text = self.choices.format == Format::Text;
        self.output.write(|output| {
            body(output)?;
            let mut notes = notes.iter().filter(|_| is_text);
            notes.try_for_each(|note| writeln!(output, "{}", message::escape_controls(note)))
        })?;
        if !is_text || matches!(self.output, Output::File(..)) {
            notes.iter().for_each(|note| message::say(note));
        }
        Ok(())
    }

    fn pid(&self) -> String {
        let mut pids = self.snapshots.iter().map(|each| each.process.pid);
        match pids.next() {
            Some(first) if pids.all(|pid| pid == first) => first.to_string(),
            _ => "PID".to_owned(),
        }
    }
}
