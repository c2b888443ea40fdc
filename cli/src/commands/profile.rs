//! `moat profile`: where a program's memory goes.

use std::path::PathBuf;

use super::Format;
use crate::message::{self, Failure, Status};
use crate::profile::{self, Grouping, Measure, Summary};
use crate::recording::{Output, Source};

const EXAMPLES: &str = "\
Examples:
  moat profile -- ./tool input.txt
  moat profile --save run -- make -j8
  moat profile run --skip xmalloc --depth 3
  moat profile run --flame-graph calls.svg --measure calls
  moat profile run --pprof heap.pb.gz && go tool pprof -top heap.pb.gz

Exit status: the command's own (0 for a saved profile), or else
    1  nothing was recorded, a recording cannot be read, or an output failed
    2  a bad option
  125  libmoat.so is missing or cannot be preloaded
  126  the command cannot be executed
  127  the command was not found";

/// Show which lines use the memory, from a sample of the blocks
///
/// Shows memory at the peak, at exit and in total, and the lines that make the most calls and
/// the most short-lived blocks. Children are sampled too, through fork and exec. A saved trace
/// can be shown as well, and gives exact figures.
#[derive(clap::Args)]
#[command(
    verbatim_doc_comment,
    override_usage = "moat profile [OPTIONS] -- CMD [ARG]...\n       \
                      moat profile [OPTIONS] SAVED...",
    after_help = EXAMPLES
)]
pub struct Profile {
    /// Text is for people, and JSON for scripts
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    /// Print into this file, apart from the command's own output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Also write a flame graph, as SVG
    #[arg(long, value_name = "FILE")]
    flame_graph: Option<PathBuf>,

    /// Also write a file for go tool pprof
    #[arg(long, value_name = "FILE")]
    pprof: Option<PathBuf>,

    /// What the flame graph shows, and what pprof shows first
    #[arg(long, value_enum, default_value = "peak")]
    measure: Measure,

    /// The most rows in each table
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,

    #[command(flatten)]
    grouping: Grouping,

    /// A block is short-lived if it is freed or resized within this time
    #[arg(long, value_name = "MICROSECONDS", default_value_t = 1000)]
    short_lived: u64,

    /// Show only this process [repeatable]
    #[arg(long = "pid", value_name = "PID", conflicts_with = "command")]
    pids: Vec<u64>,

    /// Record every call, as moat trace does: slower, but right for the smallest program too
    #[arg(long, conflicts_with = "saved")]
    exact: bool,

    #[command(flatten)]
    source: Source,
}

impl Profile {
    pub fn execute(self) -> Result<u8, Failure> {
        self.check_outputs()?;
        super::occupy_standard_descriptors();
        let open = |path: &Option<PathBuf>| path.as_deref().map(|path| Output::open(Some(path)));
        let output = Output::open(self.output.as_deref())?;
        let flame_graph = open(&self.flame_graph).transpose()?;
        let pprof = open(&self.pprof).transpose()?;
        let (playback, status) = match self.exact {
            true => self.source.open("", "calls")?,
            false => self.source.open("trace=sampled", "samples")?,
        };
        let summary = Summary::new(playback, &self.pids, self.short_lived)?;

        // One that fails costs no other. The table is last, since a broken pipe ends this process.
        let measure = self.measure;
        let results = [
            flame_graph.map(|file| file.write(|to| profile::flame_graph(to, &summary, measure))),
            pprof.map(|file| file.write(|to| profile::pprof(to, &summary, measure))),
            Some(output.write(|to| match self.format {
                Format::Text => profile::table(to, &summary, &self.grouping, self.top),
                Format::Json => profile::json(to, &summary, &self.grouping),
            })),
        ];
        let failures = results.into_iter().flatten().filter_map(Result::err);
        Ok(failures.fold(status, |_, failure| {
            message::say(&failure.message);
            failure.status as u8
        }))
    }

    fn check_outputs(&self) -> Result<(), Failure> {
        let paths = [&self.output, &self.flame_graph, &self.pprof];
        let paths = Vec::from_iter(paths.into_iter().flatten());
        match (1..paths.len()).find(|&index| paths[..index].contains(&paths[index])) {
            Some(index) => {
                let message = format!("{} is given for two outputs", paths[index].display());
                Err(Failure::new(Status::Usage, message))
            }
            None => Ok(()),
        }
    }
}
