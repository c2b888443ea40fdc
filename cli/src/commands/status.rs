//! `moat status`: whether Moat serves a process's malloc.

use super::Format;
use crate::message::{self, Failure};
use crate::status::{self, Protection, Verdict};

const EXAMPLES: &str = "\
Examples:
  moat status 4242
  moat status $(pidof nginx)
  moat status --format json 4242

Exit status, of the worst process:
  0  protected
  1  not protected
  2  a bad option
  3  it could not be examined";

/// Tell whether a running process is really protected
///
/// The process needs no option for this, and is not disturbed.
#[derive(clap::Args)]
#[command(verbatim_doc_comment, after_long_help = EXAMPLES)]
pub struct Status {
    /// json is one object on one line for each process
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    /// The processes
    #[arg(value_name = "PID", required = true)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pids: Vec<u32>,
}

impl Status {
    pub fn execute(self) -> Result<u8, Failure> {
        let verdicts: Vec<Verdict> = self.pids.iter().copied().map(status::examine).collect();
        let show = |verdict: &Verdict| match self.format {
            Format::Text => verdict.to_string(),
            Format::Json => serde_json::to_string(verdict).expect("a verdict is plain data"),
        };
        message::print_lines(verdicts.iter().map(show))?;
        Ok(match verdicts.iter().map(|each| each.status).max() {
            Some(Protection::Protected) => 0,
            Some(Protection::Unprotected) => 1,
            _ => 3,
        })
    }
}
