//! The subcommands.

mod bench;
mod monitor;
mod report;
mod run;

use crate::message::Failure;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Run),
    Report(report::Report),
    Monitor(monitor::Monitor),
    Bench(Box<bench::Bench>),
}

impl Command {
    /// Returns the exit status.
    pub fn execute(self) -> Result<u8, Failure> {
        match self {
            Self::Run(run) => match run.execute()? {},
            Self::Report(report) => report.execute(),
            Self::Monitor(monitor) => monitor.execute(),
            Self::Bench(bench) => bench.execute(),
        }
    }
}
