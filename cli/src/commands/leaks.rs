//! `moat leaks`: list leaked blocks, or what grew between two snapshots.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::leaks::{self, Choices, Output, Standard, Viewer};
use crate::message::{Failure, Status};
use crate::options::OptionArguments;
use crate::recording::{self, Reader, Scope};

const USAGE: &str = "\
moat leaks [OPTIONS] -- CMD [ARG]...
       moat leaks [OPTIONS] --pid PID
       moat leaks [OPTIONS] SNAPSHOT...
       moat leaks [OPTIONS] --growth OLD (NEW | --pid PID)";

const EXAMPLES: &str = "\
Examples:
  moat leaks -- ./convert photo.png
  moat leaks --group --suppressions lsan.supp -- ./unit_tests
  moat leaks --format json --output leaks.json -- ./job
  moat leaks --pid 4021

Which lines grow, in a program that was started with control=on:
  moat ctl 4021 set trace=sampled
  moat ctl 4021 snapshot old.moat
  moat leaks --growth old.moat --pid 4021     # some time later

Exit status: 23 if anything leaked, and otherwise the program's own, or else
    1  there is no whole listing, or the output failed
    2  a bad option
  125  libmoat.so is missing or unusable
  126  the program cannot be executed
  127  the program was not found";

/// List the blocks that nothing points to, or the lines whose memory grew
///
/// Looks at each process of a command as it exits, at a running program that has control=on,
/// or at saved snapshots. Nothing points to a direct leak. Only leaks point to an indirect
/// one, and only its own blocks to a cycle. A command's listing goes to stderr.
#[derive(clap::Args)]
#[command(verbatim_doc_comment, override_usage = USAGE, after_long_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("source").required(true).args(["pid", "files", "command"]))]
#[command(group = clap::ArgGroup::new("running").multiple(true).conflicts_with_all(["pid", "files"])
    .args(["depth", "no_children", "settings", "preset"]))]
pub struct Leaks {
    /// Look at a running program, which has control=on and keeps running
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    pid: Option<u32>,

    /// Show what grew since this snapshot
    #[arg(long, value_name = "OLD")]
    #[arg(conflicts_with_all = ["command", "group", "patterns", "pattern_files"])]
    growth: Option<PathBuf>,

    #[command(flatten)]
    choices: Choices,

    /// Also keep the snapshots in this file
    #[arg(long, value_name = "FILE", conflicts_with = "files")]
    save: Option<PathBuf>,

    /// The most frames in a stack, from 1 to 32; fewer are quicker
    #[arg(long, value_name = "N", default_value_t = 12)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=32))]
    depth: u8,

    /// Leave out the processes that the command starts
    #[arg(long)]
    no_children: bool,

    #[command(flatten)]
    options: OptionArguments,

    /// Files from `moat ctl PID snapshot` or --save
    #[arg(value_name = "SNAPSHOT")]
    files: Vec<PathBuf>,

    /// The program and its arguments
    #[arg(value_name = "CMD", last = true)]
    command: Vec<OsString>,
}

impl Leaks {
    pub fn execute(self) -> Result<u8, Failure> {
        super::occupy_standard_descriptors();
        let mut taken = Vec::from_iter(self.growth.iter().chain(&self.files));
        let standard = match self.command.is_empty() {
            true => Standard::Output,
            false => Standard::Error,
        };
        let mut viewer = Viewer::new(&self.choices, standard, &taken)?;
        taken.extend(
            self.choices
                .output
                .iter()
                .chain(&self.choices.pattern_files),
        );
        let saved = self.save.as_ref().map(|path| Output::open(path, &taken));
        let saved = saved.transpose()?;
        if !self.command.is_empty() {
            return self.run(viewer, saved);
        }

        for path in self.growth.iter().chain(&self.files) {
            self.add_file(&mut viewer, path)?;
        }
        if let Some(pid) = self.pid {
            let scope = match self.choices.scope() {
                _ if self.growth.is_some() => Scope::Stacks,
                Scope::Leaks if saved.is_some() => Scope::Stacks,
                scope => scope,
            };
            let recording = viewer.add_process(pid, scope)?;
            if let Some(saved) = saved {
                saved.write(|output| output.write_all(&recording))?;
            }
        }
        match self.growth {
            Some(_) => viewer.compare().map(|()| 0),
            None => viewer.list_with_status(),
        }
    }

    fn add_file(&self, viewer: &mut Viewer, path: &Path) -> Result<(), Failure> {
        let reader = Reader::open(path).map_err(|mut failure| {
            let is_data = |mode: u32| mode & 0o111 == 0;
            if !path
                .metadata()
                .is_ok_and(|file| is_data(file.permissions().mode()))
            {
                failure.message += "; to run a program, put -- before it";
            }
            failure
        })?;
        let snapshots = viewer.add(reader)?;
        let needs_reachable = self.growth.is_some() || self.choices.reachable;
        let problem = if snapshots.is_empty() {
            "it holds no snapshot"
        } else if needs_reachable
            && snapshots
                .iter()
                .any(|each| each.process.scope == Scope::Leaks)
        {
            "it holds only leaks; take it with `moat ctl PID snapshot`, or with --reachable --save"
        } else {
            return Ok(());
        };
        Err(Failure::new(
            Status::Failed,
            format!("{}: {problem}", path.display()),
        ))
    }

    fn run(&self, viewer: Viewer, saved: Option<Output>) -> Result<u8, Failure> {
        // What a freed block leaves behind would count as pointers of the next block in its slot.
        let defaults = format!("poison=all,trace=alloc,trace_depth={}", self.depth);
        let kind = match self.choices.scope() {
            Scope::Leaks => "leaks",
            _ => "blocks",
        };
        let mut recorded = recording::run(&self.command, &self.options, &defaults, kind)?;
        if self.no_children {
            recorded.files.truncate(recorded.own_files().len());
            recorded.started.clear();
        }
        if let (Some(saved), Some(name)) = (saved, &self.save) {
            let as_io = |failure: Failure| io::Error::other(failure.message);
            saved.write(|output| recording::join(&recorded.files, output, name).map_err(as_io))?;
        }
        leaks::list_command(&self.command[0], recorded, viewer)
    }
}
