//! `moat trace`: record and list every call to the allocator.

use std::path::PathBuf;

use crate::message::{Failure, Status};
use crate::recording::{Output, Source};
use crate::trace::{self, Filter, Format};

const EXAMPLES: &str = "\
Examples:
  moat trace --min-size 1M -- ./tool input.txt
  moat trace --save run -- ./server             prints nothing, and outlasts kill -9
  moat trace run --stack parser.c --depth 5
  moat trace run --address 0x7f3a10002040       who allocated and freed this?
  moat trace run --format json | jq .size

Exit status: the command's own (0 for a saved trace), or else
    1  nothing was recorded, a recording cannot be read, or the output failed
    2  a bad option
  125  libmoat.so is missing or cannot be preloaded
  126  the command cannot be executed
  127  the command was not found";

/// What only says how to print.
const PRINTING: [&str; 5] = ["format", "depth", "output", "debug_folders", "Filter"];

/// Record every call to the allocator, and print or filter the calls
///
/// Each call has its arguments, result, thread and stack. Children are recorded too, through
/// fork and exec. The calls are printed when the command has ended, or with --save, kept for
/// later. A trace that was cut short opens up to its last whole record.
#[derive(clap::Args)]
#[command(
    verbatim_doc_comment,
    override_usage = "moat trace [OPTIONS] -- CMD [ARG]...\n       \
                      moat trace --save DIR -- CMD [ARG]...\n       \
                      moat trace [OPTIONS] SAVED...",
    after_help = EXAMPLES,
    mut_arg("save", |save| save.conflicts_with_all(PRINTING))
)]
pub struct Trace {
    /// Text is for people; JSON has one object on each line
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    /// The most frames to print for a call [default: 1 in text, all in JSON]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,

    /// Print into this file, apart from the command's own output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    source: Source,

    #[command(flatten)]
    filter: Filter,
}

impl Trace {
    pub fn execute(self) -> Result<u8, Failure> {
        let checked = self.filter.check();
        checked.map_err(|problem| Failure::new(Status::Usage, problem))?;
        super::occupy_standard_descriptors();
        let output = Output::open(self.output.as_deref())?;
        let (playback, status) = self.source.open("", "calls")?;
        if !self.source.is_saving() {
            let depth = self.depth.unwrap_or(match self.format {
                Format::Text => 1,
                Format::Json => usize::MAX,
            });
            trace::list(playback, self.filter, self.format, depth, output)?;
        }
        Ok(status)
    }
}
