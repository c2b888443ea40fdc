//! `moat monitor`: record what a process tree uses.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::message::{self, reason, Failure, Status};
use crate::monitor::{Ending, Folder, Recording, Subject};
use crate::program;
use crate::watch::{self, Event, Launch, Pace, Watch};

const EXAMPLES: &str = "\
Examples:
  moat monitor --out build-usage -- make -j8
  moat monitor --out on-moat -- moat run -- ./server
  moat monitor --out live --pid 4242           until it ends, or Ctrl-C

Exit status: the command's own (0 with --pid), or else
    1  the results cannot be written, or there is no such process
    2  a bad option
  126  the command cannot be executed
  127  the command was not found";

/// Record the memory, CPU, disk and network use of any program and its children
///
/// Writes samples.csv, summary.json and SVG charts. The program needs no change, and need
/// not run on Moat. Interrupting keeps what was measured. Linux counts network traffic only
/// for a whole network namespace, and hides the disk traffic and proportional memory of
/// other users' processes.
#[derive(clap::Args)]
#[command(
    verbatim_doc_comment,
    override_usage = "moat monitor --out DIR [OPTIONS] -- CMD [ARG]...\n       \
                      moat monitor --out DIR [OPTIONS] --pid PID",
    after_help = EXAMPLES
)]
pub struct Monitor {
    /// The folder for the results, which is made if need be
    #[arg(long, value_name = "DIR", required_unless_present = "internal_keeper")]
    out: Option<PathBuf>,

    /// Watch a process that is already running
    #[arg(long, conflicts_with = "command", value_parser = clap::value_parser!(i32).range(1..))]
    pid: Option<i32>,

    /// Time between samples [default: 0.1, or longer if samples are costly]
    #[arg(long, value_name = "SECONDS", value_parser = interval)]
    interval: Option<Duration>,

    /// Replace an earlier result in the folder
    #[arg(long)]
    overwrite: bool,

    /// How `watch` starts its keeper.
    #[arg(long, hide = true, exclusive = true)]
    internal_keeper: Option<i32>,

    /// The program and its arguments
    #[arg(
        value_name = "CMD",
        trailing_var_arg = true,
        required_unless_present_any = ["pid", "internal_keeper"]
    )]
    command: Vec<OsString>,
}

impl Monitor {
    pub fn execute(self) -> Result<u8, Failure> {
        if let Some(descriptor) = self.internal_keeper {
            let kept = watch::keep(descriptor).map(|()| 0);
            return kept.map_err(|error| Failure::new(Status::Failed, reason(&error)));
        }
        super::occupy_standard_descriptors();
        let (mut watch, mut recording) = self.begin()?;
        let ending = loop {
            match watch.wait() {
                Event::Sample(sample) => recording.add(&sample),
                Event::Ended => break Ending::Ended,
                Event::Interrupted(_) if self.pid.is_some() => break Ending::Interrupted,
                // The command decides whether to end. If it does not, SIGKILL may be next.
                Event::Interrupted(interrupt) => {
                    let outcome = watch.outcome();
                    watch.pass_on(interrupt);
                    if let Err(failure) = recording.save(Ending::Interrupted, &outcome) {
                        message::say(&failure.message);
                    }
                }
            }
        };
        let outcome = watch.outcome();
        drop(watch);
        for line in recording.finish(ending, &outcome)?.lines() {
            message::say(&line);
        }
        message::say(&format!("the results are in {}", self.out().display()));
        match outcome.status {
            Some(status) => Ok(status
                .signal()
                .map_or(status.code().unwrap_or(0) as u8, die_of)),
            None if self.pid.is_some() => Ok(0),
            None => Err(Failure::new(
                Status::Failed,
                "lost the command: moat-keeper was killed",
            )),
        }
    }

    fn out(&self) -> &Path {
        self.out.as_ref().expect("clap requires it")
    }

    fn begin(&self) -> Result<(Watch, Recording), Failure> {
        let pace = self.interval.map_or(Pace::Frugal, Pace::Fixed);
        let out = self.out();
        if let Some(pid) = self.pid {
            let watch = Watch::attach(pid, pace)?;
            let folder = Folder::claim(out, self.overwrite)?;
            return Ok((watch, Recording::begin(folder, Subject::running(pid))));
        }
        let launch = Launch {
            path: program::find(&self.command[0])?,
            arguments: self.command.clone(),
            ..Launch::default()
        };
        let folder = Folder::claim(out, self.overwrite)?;
        let watch = Watch::start(launch, pace)?;
        let words = self.command.iter();
        let subject = Subject {
            command: words.map(|word| word.to_string_lossy().into()).collect(),
            pid: watch.pid(),
            attached: false,
        };
        Ok((watch, Recording::begin(folder, subject)))
    }
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    match text.parse() {
        Ok(seconds) if (0.001..=3600.0).contains(&seconds) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number of seconds from 0.001 to 3600"),
    }
}

/// Ends as the command did, since a shell stops a loop only if its child died of SIGINT. Returns
/// the shells' status for the signal if that fails.
fn die_of(signal: i32) -> u8 {
    // SAFETY: no pointers.
    unsafe {
        // moat's core must not replace the command's.
        libc::prctl(libc::PR_SET_DUMPABLE, 0usize);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    128 + signal as u8
}
