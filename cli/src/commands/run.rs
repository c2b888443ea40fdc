//! `moat run`: become a program, on Moat.

use std::convert::Infallible;
use std::ffi::OsString;

use crate::launch::Prepared;
use crate::message::Failure;
use crate::options::{self, OptionArguments};

const EXAMPLES: &str = "\
Examples:
  moat run -- sqlite3 shop.db
  moat run --preset strict -- ./server --port 8080
  moat run -o zero=free -o poison=all -- python3 job.py

Exit status: the program's own, or else
    2  a bad option
  125  libmoat.so is missing or unusable
  126  the program cannot be executed
  127  the program was not found";

/// Run a program on Moat
///
/// moat replaces itself with the program, which keeps moat's process id. The programs that
/// it starts run on Moat too. One that cannot be protected (static, setuid, or built for
/// another architecture or libc) runs all the same, after a warning.
#[derive(clap::Args)]
#[command(
    verbatim_doc_comment,
    override_usage = "moat run [-o KEY=VALUE]... [--preset NAME] -- CMD [ARG]...",
    after_help = "'moat run --help' lists the keys and presets, with examples.",
    after_long_help = format!("{}\n{EXAMPLES}", options::help())
)]
pub struct Run {
    #[command(flatten)]
    options: OptionArguments,

    /// The program and its arguments
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Run {
    pub fn execute(self) -> Result<Infallible, Failure> {
        let command = Prepared::new(&self.command, |inherited| self.options.after(inherited))?;
        Err(command.exec())
    }
}
