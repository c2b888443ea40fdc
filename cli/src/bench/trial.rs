//! One run of one workload on one allocator, and whether it can be trusted.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::process::{self, Mishap};
use super::results::{Allocator, Outcome, Run, FLOOR, GLIBC};
use super::settings::{self, set, Changes};
use super::suite::Workload;
use super::transcript::{self, Digest, OwnLines};
use super::{bindings, figures, files, workloads};
use crate::watch::Launch;

// The names in the scratch folder.
const WORK: &str = "work";
const LOGS: &str = "logs";
const OUTPUT: &str = "output";
const ERRORS: &str = "errors";
const CLIENT_ERRORS: &str = "client-errors";
const FIGURES: &str = "figures";

pub struct Trial<'a> {
    pub workload: &'a Workload,
    pub allocator: &'a Allocator,
    pub round: u32,
    pub checks_malloc: bool,
    pub preloads_libc: bool,
    pub timeout: Duration,
    /// Does not exist yet. It is the same path each time, as a program may print its folder.
    pub scratch: &'a Path,
}

impl Trial<'_> {
    /// An error is the machine's, such as a full disk, and not the allocator's.
    pub fn run(&self, own_lines: &mut OwnLines) -> io::Result<(Run, Option<Digest>)> {
        for folder in [WORK, LOGS] {
            fs::create_dir_all(self.scratch.join(folder))?;
        }
        let mut run = Run {
            workload: self.workload.name.clone(),
            allocator: self.allocator.name.clone(),
            round: self.round,
            ..Run::default()
        };
        let mut output = None;
        if let Some(mishap) = self.measure(&mut run, own_lines)? {
            (run.outcome, run.detail) = mishap;
        } else if self.workload.compare_output {
            output = Some(transcript::digest(&self.scratch.join(OUTPUT))?);
        }
        let errors = if run.outcome == Outcome::ClientFailed {
            CLIENT_ERRORS
        } else {
            ERRORS
        };
        run.stderr_tail = transcript::tail(&self.scratch.join(errors))?;
        files::remove_folder(self.scratch)?;
        Ok((run, output))
    }

    fn measure(&self, run: &mut Run, own_lines: &mut OwnLines) -> io::Result<Option<Mishap>> {
        let ended = match process::run(self.launch()?, self.client()?, self.timeout) {
            Ok(ended) => ended,
            Err(mishap) => return Ok(Some(mishap)),
        };
        run.wall_seconds = ended.usage.wall_seconds;
        run.cpu_seconds = ended.usage.cpu_seconds;
        run.peak_rss_bytes = ended.usage.peak_rss_bytes;
        run.final_rss_bytes = ended.usage.final_rss_bytes;
        run.memory = ended.memory;

        if self.allocator.name == GLIBC {
            own_lines.learn(&self.scratch.join(ERRORS))?;
        }
        // A report comes first, because it explains the abort that may follow it.
        if self.allocator.library.is_some() {
            if let Some(report) = own_lines.report(&self.scratch.join(ERRORS))? {
                let end = ended
                    .mishap
                    .map(|(outcome, detail)| format!(", then {} ({detail})", outcome.words()));
                return Ok(Some((
                    Outcome::MoatReport,
                    report + &end.unwrap_or_default(),
                )));
            }
        }
        if ended.mishap.is_some() {
            return Ok(ended.mishap);
        }
        if self.checks_malloc {
            let library = self.allocator.library.as_deref();
            if let Some(problem) = bindings::check(&self.scratch.join(LOGS), library)? {
                return Ok(Some((Outcome::WrongMalloc, problem)));
            }
        }
        match files::read_text(&self.scratch.join(FIGURES), 1)
            .and_then(|text| figures::parse(&text))
        {
            Ok(figures) => run.figures = figures,
            Err(problem) => return Ok(Some((Outcome::BadFigures, problem))),
        }
        Ok(None)
    }

    fn launch(&self) -> io::Result<Launch> {
        let workload = self.workload;
        let floor = workload
            .floor
            .as_ref()
            .filter(|_| self.allocator.name == FLOOR);
        let arguments = floor.unwrap_or(&workload.command).clone();
        File::create(self.scratch.join(FIGURES))?;
        Ok(Launch {
            path: self.find(&arguments[0])?,
            arguments,
            environment: [self.common_settings(), self.allocator_settings()].concat(),
            directory: Some(self.directory()),
            stdin: Some(
                workload
                    .stdin
                    .as_ref()
                    .map(File::open)
                    .transpose()?
                    .map_or(Stdio::null(), Stdio::from),
            ),
            stdout: Some(if workload.client.is_some() {
                Stdio::null()
            } else {
                self.output()?
            }),
            stderr: Some(File::create(self.scratch.join(ERRORS))?.into()),
            // Or a script's `kill 0` would end the race.
            has_own_group: true,
        })
    }

    fn client(&self) -> io::Result<Option<Command>> {
        let Some(arguments) = &self.workload.client else {
            return Ok(None);
        };
        let mut command = Command::new(self.find(&arguments[0])?);
        command
            .arg0(&arguments[0])
            .args(&arguments[1..])
            .current_dir(self.directory());
        command.stdin(Stdio::null()).stdout(self.output()?);
        command.stderr(File::create(self.scratch.join(CLIENT_ERRORS))?);
        for (name, value) in self.common_settings() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        Ok(Some(command))
    }

    fn find(&self, name: &OsStr) -> io::Result<PathBuf> {
        workloads::find(self.workload, name).map_err(|failure| io::Error::other(failure.message))
    }

    fn directory(&self) -> PathBuf {
        self.workload
            .directory
            .clone()
            .unwrap_or_else(|| self.scratch.join(WORK))
    }

    fn output(&self) -> io::Result<Stdio> {
        Ok(match self.workload.compare_output {
            true => File::create(self.scratch.join(OUTPUT))?.into(),
            false => Stdio::null(),
        })
    }

    fn common_settings(&self) -> Changes {
        let mut changes = settings::of_workload(self.workload, &self.directory());
        changes.push(set(figures::VARIABLE, self.scratch.join(FIGURES)));
        changes
    }

    fn allocator_settings(&self) -> Changes {
        let mut changes = settings::of_allocator(self.allocator, self.workload);
        if self.preloads_libc {
            changes.push(set("LD_PRELOAD", bindings::LIBC));
        }
        if self.checks_malloc {
            changes.push(set("LD_DEBUG", "bindings"));
            changes.push(set("LD_DEBUG_OUTPUT", self.scratch.join(LOGS).join("log")));
        }
        changes
    }
}
