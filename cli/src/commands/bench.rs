//! `moat bench`: race allocators on any command.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::bench::suite::{self, Suite};
use crate::bench::{allocators, pages, saved, workloads};
use crate::bench::{Change, Output, Race, Results, Rules, Runs, Seconds, Summary};
use crate::message::{self, Failure, Status};
use crate::watch;

const A_ROW_FAILED: u8 = 3;
/// The shells add a signal's number to this.
const SIGNALLED: u8 = 128;
/// The options that only a race can use.
const OF_A_RACE: [&str; 6] = [
    "allocators",
    "workloads",
    "runs",
    "warmup",
    "load",
    "timeout",
];

const EXAMPLES: &str = "\
Examples:
  moat bench -- python3 job.py
  moat bench -a jemalloc,moat -a mine=./mine.so --runs 30 -- sh -c 'sqlite3 <shop.sql'
  moat bench --suite suite.toml -w programs --json new.json --html new.html
  moat bench --from new.json --markdown new.md --charts charts
  moat bench --compare old.json new.json

Exit status:
    0  every run was good, or saved results were drawn
    1  a saved result could not be read, or the output written; or the race could not go on
    2  a bad option or suite
    3  some run crashed, timed out or failed a check; the results show which
  126  a program cannot be executed
  127  a program was not found
  130  interrupted; what was measured is shown and saved";

/// Race allocators on any command
///
/// Runs the command on glibc, on each allocator that is installed and on Moat's presets, in
/// interleaved rounds. Checks which library really served malloc and that the outputs agree,
/// then shows time and memory as ratios to glibc, with 95% confidence intervals.
#[derive(clap::Args)]
#[command(
    verbatim_doc_comment,
    override_usage = "moat bench [OPTIONS] -- CMD [ARG]...
       moat bench [OPTIONS] --suite FILE
       moat bench [OUTPUT] --from SAVED.json
       moat bench [--json FILE] [--markdown FILE] [--html FILE] --compare OLD.json NEW.json",
    after_long_help = EXAMPLES,
    group = clap::ArgGroup::new("source").required(true).args(["command", "suite", "from", "compare"])
)]
pub struct Bench {
    /// Race only these, and glibc: jemalloc,moat-fast. NAME=PATH.so adds a library [repeatable]
    #[arg(short, long, value_name = "LIST|NAME=PATH.so")]
    allocators: Vec<String>,

    /// Race only these workloads or groups of the suite
    #[arg(
        short,
        long,
        value_name = "LIST",
        value_delimiter = ',',
        conflicts_with = "command"
    )]
    workloads: Vec<String>,

    /// Timed runs on each allocator; an interval needs 3
    #[arg(long, value_name = "N", default_value = "10")]
    runs: Runs,

    /// Untimed runs before those; the one that checks malloc is always made
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(..=1000))]
    warmup: u32,

    /// Keep every core and the memory busy meanwhile
    #[arg(long)]
    load: bool,

    /// End a run after this many seconds [default: the suite's, or 600]
    #[arg(long, value_name = "S")]
    timeout: Option<Seconds>,

    /// Race the workloads of a TOML file
    #[arg(long, value_name = "FILE")]
    suite: Option<PathBuf>,

    /// Draw a saved result again; - is standard input
    #[arg(long, value_name = "SAVED.json", conflicts_with_all = OF_A_RACE)]
    from: Option<PathBuf>,

    /// Show what changed between two saved results
    #[arg(long, num_args = 2, action = clap::ArgAction::Set, value_names = ["OLD.json", "NEW.json"], conflicts_with_all = OF_A_RACE)]
    compare: Vec<PathBuf>,

    /// The program and its arguments
    #[arg(value_name = "CMD", trailing_var_arg = true)]
    command: Vec<OsString>,

    #[command(flatten)]
    output: Output,
}

impl Bench {
    pub fn execute(mut self) -> Result<u8, Failure> {
        super::occupy_standard_descriptors();
        let read = |path: &PathBuf| {
            saved::read(path).map_err(|problem| Failure::new(Status::Failed, problem))
        };
        let is_written = if let Some(path) = &self.from {
            let results = read(path)?;
            self.output.prepare(&[path])?;
            self.show(&Summary::new(&results))
        } else if let [old, new] = &self.compare[..] {
            let results = [read(old)?, read(new)?];
            self.output.prepare(&[old, new])?;
            self.compare(&results)?
        } else {
            return self.race();
        };
        Ok(if is_written { 0 } else { Status::Failed as u8 })
    }

    fn race(&mut self) -> Result<u8, Failure> {
        let usage = |problem| Failure::new(Status::Usage, problem);
        let suite = match &self.suite {
            Some(path) => suite::read(path).map_err(usage)?,
            None => Suite {
                workloads: vec![workloads::of_command(self.command.clone())?],
                ..Suite::default()
            },
        };
        let allocators = allocators::choose(suite.allocators, &self.allocators).map_err(usage)?;
        let workloads = workloads::choose(suite.workloads, &self.workloads)?;
        let inputs = workloads
            .iter()
            .flat_map(|workload| &workload.stdin)
            .chain(&self.suite);
        self.output.prepare(&inputs.collect::<Vec<_>>())?;

        let timeout = self.timeout.map(|seconds| seconds.0);
        let rules = Rules {
            runs: self.runs.0,
            warmup: self.warmup,
            load: self.load,
            timeout,
        };
        let mut race = Race::new(&workloads, allocators, rules);
        let ending = race.run(|results| {
            if let Err(failure) = self
                .output
                .save(|| saved::json(results, &Summary::new(results)))
            {
                message::say(&format!("warning: {}", failure.message));
            }
        });
        let results = race.results();
        let summary = Summary::new(&results);
        // An earlier result is worth more than an empty one.
        let is_written = results.runs.is_empty() || self.show(&summary);
        ending.map_err(|problem| Failure::new(Status::Failed, problem))?;
        Ok(match watch::interrupted() {
            _ if !is_written => Status::Failed as u8,
            Some(signal) => {
                if results.runs.is_empty() {
                    message::say("interrupted before the first timed run had ended");
                }
                SIGNALLED + signal as u8
            }
            None if summary.has_failure() => A_ROW_FAILED,
            None => 0,
        })
    }

    fn show(&self, summary: &Summary) -> bool {
        let full = self.output.wants_page().then(|| pages::full(summary));
        let json = saved::json(summary.results, summary);
        self.output
            .write(&json, &pages::brief(summary), &full.unwrap_or_default())
    }

    fn compare(&self, [old, new]: &[Results; 2]) -> Result<bool, Failure> {
        let change = Change::new(old, new);
        if !change.has_common_row() {
            return Err(Failure::new(
                Status::Failed,
                "the two results have no workload in common",
            ));
        }
        let page = pages::change(&change);
        Ok(self.output.write(&saved::to_line(&change), &page, &page))
    }
}
