//! The runs of one workload on one allocator, and what can be measured in them.

use std::collections::{BTreeMap, BTreeSet};

use super::results::{Outcome, Results, Run, Workload, UNTIMED};
use super::statistics::{self, Estimate};

/// Lower is better in each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure<'a> {
    Time,
    Cpu,
    Peak,
    Final,
    Score,
    Figure(&'a str),
}

impl<'a> Measure<'a> {
    pub const COMMON: [Self; 5] = [Self::Time, Self::Peak, Self::Final, Self::Score, Self::Cpu];

    /// Its name in JSON.
    pub fn key(self) -> &'a str {
        match self {
            Self::Time => "wall_seconds",
            Self::Cpu => "cpu_seconds",
            Self::Peak => "peak_rss_bytes",
            Self::Final => "final_rss_bytes",
            Self::Score => "score_bytes",
            Self::Figure(name) => name,
        }
    }

    pub fn title(self) -> &'a str {
        match self {
            Self::Time => "Time",
            Self::Cpu => "CPU time",
            Self::Peak => "Peak memory",
            Self::Final => "Final memory",
            Self::Score => "Combined score",
            Self::Figure(name) => name,
        }
    }
}

pub struct Row<'a> {
    pub workload: &'a str,
    pub allocator: &'a str,
    /// Empty after any failure: the runs that survived would flatter the allocator.
    pub runs: Vec<&'a Run>,
    pub failure: Option<&'a Run>,
    /// The number of memory samples in the slowest run of the workload.
    most_samples: u64,
}

impl<'a> Row<'a> {
    pub fn all_of(results: &'a Results, workload: &'a Workload) -> Vec<Self> {
        let runs = results
            .runs
            .iter()
            .filter(|run| run.workload == workload.name);
        let runs: Vec<&Run> = runs.collect();
        let new = |allocator| {
            let own = runs
                .iter()
                .copied()
                .filter(|run| run.allocator == allocator);
            let failure = own.clone().find(|run| run.outcome != Outcome::Ok);
            Self {
                workload: &workload.name,
                allocator,
                runs: own
                    .filter(|run| failure.is_none() && run.round != UNTIMED)
                    .collect(),
                failure,
                most_samples: 0,
            }
        };
        let mut rows: Vec<Self> = results.rows(workload).into_iter().map(new).collect();
        let counted = rows.iter().flat_map(|row| &row.runs);
        let most_samples = counted.map(|run| run.memory.samples).max().unwrap_or(0);
        for row in &mut rows {
            row.most_samples = most_samples;
        }
        rows
    }

    pub fn outcome(&self) -> Outcome {
        match self.failure {
            Some(run) => run.outcome,
            None if self.runs.is_empty() => Outcome::NotRun,
            None => Outcome::Ok,
        }
    }

    pub fn figures(&self) -> BTreeSet<&'a str> {
        let names = self.runs.iter().flat_map(|run| run.figures.keys());
        names.map(String::as_str).collect()
    }

    pub fn values(&self, measure: Measure) -> Vec<f64> {
        self.by_round(measure).into_values().collect()
    }

    /// Two runs of one round are a pair, because they shared the machine's mood.
    pub fn against(&self, other: &Row, measure: Measure) -> Option<Estimate> {
        let theirs = other.by_round(measure);
        let mut ratios = Vec::new();
        for (round, own) in self.by_round(measure) {
            match theirs.get(&round) {
                Some(their) if *their <= 0.0 => return None,
                Some(their) => ratios.push(own / their),
                None => {}
            }
        }
        Estimate::of(&ratios)
    }

    fn by_round(&self, measure: Measure) -> BTreeMap<u32, f64> {
        let entry = |run: &&Run| Some((run.round, self.value(run, measure)?));
        self.runs.iter().filter_map(entry).collect()
    }

    fn value(&self, run: &Run, measure: Measure) -> Option<f64> {
        match measure {
            Measure::Time => Some(run.wall_seconds),
            Measure::Cpu => Some(run.cpu_seconds),
            Measure::Peak => Some(run.peak_rss_bytes as f64),
            Measure::Final => run.final_rss_bytes.map(|bytes| bytes as f64),
            Measure::Score => run
                .final_rss_bytes
                .filter(|_| run.memory.samples > 0)
                .map(|last| {
                    statistics::score(
                        run.memory.sum_kib as f64 * 1024.0,
                        last as f64,
                        run.memory.samples as f64,
                        self.most_samples as f64,
                    )
                }),
            Measure::Figure(name) => run.figures.get(name).copied(),
        }
    }
}
