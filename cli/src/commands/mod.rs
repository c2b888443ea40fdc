//! The subcommands.

mod run;

use crate::message::Failure;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Run),
}

impl Command {
    /// Returns the exit status.
    pub fn execute(self) -> Result<u8, Failure> {
        match self {
            Self::Run(run) => match run.execute()? {},
        }
    }
}
