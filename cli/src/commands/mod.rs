//! The subcommands.

mod bench;
mod cc;
mod config;
mod ctl;
mod leaks;
mod monitor;
mod profile;
mod report;
mod run;
mod sandbox;
mod status;
mod trace;

use std::fs::File;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::path::PathBuf;

use clap::CommandFactory;

use crate::compile::Language;
use crate::manual;
use crate::message::{Failure, Status};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// Run unmodified programs on Moat, a hardened malloc for Linux
#[derive(clap::Parser)]
#[command(name = "moat", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Run),
    Status(status::Status),
    Config(config::Check),
    Report(report::Report),
    Leaks(leaks::Leaks),
    Trace(trace::Trace),
    Profile(profile::Profile),
    Ctl(ctl::Ctl),
    Monitor(monitor::Monitor),
    Bench(Box<bench::Bench>),
    /// Compile C with every access checked
    Cc(cc::Compile),
    /// Compile C++ with every access checked
    #[command(name = "c++")]
    Cxx(cc::Compile),
    #[command(subcommand)]
    Sandbox(Box<sandbox::Sandbox>),
    /// For the build: write the man pages and shell completions
    #[command(hide = true)]
    WriteManual {
        share: PathBuf,
    },
}

impl Command {
    /// Returns the exit status.
    pub fn execute(self) -> Result<u8, Failure> {
        match self {
            Self::Run(run) => match run.execute()? {},
            Self::Status(status) => status.execute(),
            Self::Config(check) => check.execute(),
            Self::Report(report) => report.execute(),
            Self::Leaks(leaks) => leaks.execute(),
            Self::Trace(trace) => trace.execute(),
            Self::Profile(profile) => profile.execute(),
            Self::Ctl(ctl) => ctl.execute(),
            Self::Monitor(monitor) => monitor.execute(),
            Self::Bench(bench) => bench.execute(),
            Self::Cc(compile) => match compile.execute(Language::C)? {},
            Self::Cxx(compile) => match compile.execute(Language::Cxx)? {},
            Self::Sandbox(sandbox) => sandbox.execute(),
            Self::WriteManual { share } => manual::write(Arguments::command(), &share)
                .map(|()| 0)
                .map_err(|error| Failure::new(Status::Failed, error.to_string())),
        }
    }
}

/// Otherwise a result file could take the number of a closed stderr, and get the messages. These
/// close on `exec`, so the command finds them as they were.
fn occupy_standard_descriptors() {
    let standard = |file: &File| file.as_raw_fd() <= libc::STDERR_FILENO;
    while let Some(file) = File::open("/dev/null").ok().filter(standard) {
        let _ = file.into_raw_fd();
    }
}
