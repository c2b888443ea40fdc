//! Interleaved runs, so that a slow spell of the machine falls on every allocator alike.

use std::time::{Duration, Instant};
use std::{env, io};

use indicatif::{ProgressBar, ProgressStyle};
use tempfile::TempDir;

use super::lane::Lane;
use super::load::Load;
use super::machine::Machine;
use super::process::SAMPLE_INTERVAL;
use super::results::{Allocator, Outcome, Results, FLOOR, GLIBC, UNTIMED};
use super::suite::Workload;
use super::trial::Trial;
use crate::message::{escape_controls, reason};
use crate::watch;

const USUAL_TIMEOUT: Duration = Duration::from_secs(600);
/// Saving takes longer than a short run.
const SAVE_INTERVAL: Duration = Duration::from_secs(5);
const SEED: u64 = 1;

pub struct Rules {
    pub runs: u32,
    pub warmup: u32,
    pub load: bool,
    /// Wins over the suite's.
    pub timeout: Option<Duration>,
}

pub struct Race<'a> {
    rules: Rules,
    allocators: Vec<Allocator>,
    lanes: Vec<Lane<'a>>,
    complete: bool,
    /// Draws only on a terminal, and only between runs.
    progress: ProgressBar,
}

/// One run that is planned.
#[derive(Clone, Copy)]
struct Turn {
    lane: usize,
    row: usize,
    round: u32,
    is_first: bool,
}

impl<'a> Race<'a> {
    pub fn new(workloads: &'a [Workload], allocators: Vec<Allocator>, rules: Rules) -> Self {
        let lanes = workloads
            .iter()
            .map(|workload| Lane::new(workload, &allocators))
            .collect();
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len}, {eta} left: {wide_msg}");
        let progress = ProgressBar::no_length().with_style(style.expect("a valid template"));
        Self {
            rules,
            allocators,
            lanes,
            complete: false,
            progress,
        }
    }

    /// Returns early if interrupted. Whatever happens, `results` has what was measured.
    pub fn run(&mut self, mut save: impl FnMut(&Results)) -> Result<(), String> {
        let outcome = self.run_all(&mut save);
        self.progress.finish_and_clear();
        outcome.map_err(|error| format!("the race was stopped: {}", reason(&error)))
    }

    fn run_all(&mut self, save: &mut dyn FnMut(&Results)) -> io::Result<()> {
        // If it is ignored, the kernel throws a client's status away.
        // SAFETY: no pointers.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
        let scratch = scratch_folder()?;
        let _load = self.rules.load.then(Load::start).transpose()?;
        let plan = self.plan();
        self.progress.set_length(plan.len() as u64);
        let mut saved: Option<Instant> = None;
        for turn in plan {
            self.take(turn, &scratch)?;
            if watch::interrupted().is_some() {
                return Ok(());
            }
            self.progress.inc(1);
            if turn.round != UNTIMED && !saved.is_some_and(|time| time.elapsed() < SAVE_INTERVAL) {
                self.progress.suspend(|| save(&self.results()));
                saved = Some(Instant::now());
            }
        }
        // An output that holds the date may have changed since glibc last ran.
        for lane in 0..self.lanes.len() {
            if self.lanes[lane].has_differing_output() && watch::interrupted().is_none() {
                self.take(
                    Turn {
                        lane,
                        row: 0,
                        round: UNTIMED,
                        is_first: false,
                    },
                    &scratch,
                )?;
            }
        }
        self.complete = watch::interrupted().is_none();
        Ok(())
    }

    /// Shuffled, because under rotation each allocator would always follow the same other.
    fn plan(&self) -> Vec<Turn> {
        let untimed = (0..self.rules.warmup.max(1)).map(|index| (UNTIMED, index == 0));
        let timed = (1..=self.rules.runs).map(|round| (round, false));
        let mut random = fastrand::Rng::with_seed(SEED);
        let mut plan = Vec::new();
        for (round, is_first) in untimed.chain(timed) {
            for (lane, Lane { workload, rows, .. }) in self.lanes.iter().enumerate() {
                if workload.most_runs.is_some_and(|most| round > most) {
                    continue;
                }
                let start = plan.len();
                plan.extend((0..rows.len()).map(|row| Turn {
                    lane,
                    row,
                    round,
                    is_first,
                }));
                if !is_first {
                    random.shuffle(&mut plan[start..]);
                }
            }
        }
        plan
    }

    fn take(&mut self, turn: Turn, scratch: &TempDir) -> io::Result<()> {
        let lane = &mut self.lanes[turn.lane];
        let (workload, allocator) = (lane.workload, &lane.rows[turn.row]);
        if lane.has_dropped_out(&allocator.name) {
            return Ok(());
        }
        let stage = match turn.round {
            UNTIMED => "warm-up".to_owned(),
            round => format!("round {round}"),
        };
        self.progress.set_message(escape_controls(&format!(
            "{stage}, {} on {}",
            workload.name, allocator.name
        )));
        let is_glibc = allocator.name == GLIBC;
        let mut trial = Trial {
            workload,
            allocator,
            round: turn.round,
            checks_malloc: turn.is_first && allocator.name != FLOOR,
            preloads_libc: lane.preloads_libc
                && allocator.library.is_none()
                && allocator.name != FLOOR,
            timeout: self
                .rules
                .timeout
                .or(workload.timeout)
                .unwrap_or(USUAL_TIMEOUT),
            scratch: &scratch.path().join("run"),
        };
        let blame = |error| naming(&format!("{} on {}", workload.name, allocator.name), &error);
        let (mut run, mut output) = trial.run(&mut lane.own_lines).map_err(blame)?;
        // The program may link an allocator, as Debian's Redis does jemalloc.
        if is_glibc && run.outcome == Outcome::WrongMalloc && watch::interrupted().is_none() {
            trial.preloads_libc = true;
            (run, output) = trial.run(&mut lane.own_lines).map_err(blame)?;
            lane.preloads_libc = run.outcome != Outcome::WrongMalloc;
        }
        // A run that the user cut short is no fault of the allocator's.
        if watch::interrupted().is_none() {
            lane.add(run, output);
        }
        Ok(())
    }

    pub fn results(&self) -> Results {
        Results {
            machine: Machine::this(),
            moat_version: env!("CARGO_PKG_VERSION").to_owned(),
            load: self.rules.load,
            complete: self.complete,
            sample_interval_seconds: SAMPLE_INTERVAL.as_secs_f64(),
            allocators: self.allocators.clone(),
            workloads: self.lanes.iter().map(Lane::describe).collect(),
            runs: self.lanes.iter().flat_map(Lane::runs).collect(),
        }
    }
}

fn scratch_folder() -> io::Result<TempDir> {
    let parent = env::temp_dir();
    let folder = parent
        .canonicalize()
        .and_then(|parent| TempDir::with_prefix_in("moat-bench-", parent));
    folder.map_err(|error| {
        naming(
            &format!("cannot make a folder in {}", parent.display()),
            &error,
        )
    })
}

fn naming(subject: &str, error: &io::Error) -> io::Error {
    io::Error::other(format!("{subject}: {}", reason(error)))
}
