//! What a race measured. This is the saved format: fields may be added, and none may change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::machine::Machine;

/// The row to which every other is compared.
pub const GLIBC: &str = "glibc";
/// The row of a workload's variant that needs no allocator.
pub const FLOOR: &str = "floor";
/// The round of checks and warm-ups, which are saved only if they fail.
pub const UNTIMED: u32 = 0;

#[derive(Clone, Deserialize, Serialize)]
pub struct Results {
    pub machine: Machine,
    #[serde(default)]
    pub moat_version: String,
    pub load: bool,
    /// False while the race goes on, and for ever if it was interrupted.
    pub complete: bool,
    pub sample_interval_seconds: f64,
    pub allocators: Vec<Allocator>,
    pub workloads: Vec<Workload>,
    pub runs: Vec<Run>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Allocator {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub options: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// Why it was not raced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub absent: Option<String>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Workload {
    pub name: String,
    pub group: Option<String>,
    pub command: Vec<String>,
    #[serde(default)]
    pub has_floor: bool,
    /// The program links another allocator, so glibc's row needed libc.so.6 preloaded.
    #[serde(default)]
    pub preloads_libc: bool,
    pub output: Comparison,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Comparison {
    Compared,
    /// It differs from run to run on glibc itself.
    Varies,
    #[serde(other)]
    NotCompared,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Run {
    pub workload: String,
    pub allocator: String,
    pub round: u32,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stderr_tail: String,
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_rss_bytes: u64,
    /// `None` if the run ended before its first sample.
    pub final_rss_bytes: Option<u64>,
    #[serde(default)]
    pub figures: BTreeMap<String, f64>,
    #[serde(default)]
    pub memory: Memory,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    #[default]
    Ok,
    Crash,
    Exit,
    Timeout,
    OutputDiffers,
    MoatReport,
    WrongMalloc,
    ClientFailed,
    BadFigures,
    NotStarted,
    /// Of a row that an interrupted race did not reach.
    NotRun,
    /// What a later version may call a failure.
    #[serde(other)]
    Failed,
}

impl Outcome {
    pub fn words(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Crash => "crash",
            Self::Exit => "error exit",
            Self::Timeout => "time-out",
            Self::OutputDiffers => "output differs",
            Self::MoatReport => "Moat report",
            Self::WrongMalloc => "wrong malloc",
            Self::ClientFailed => "client failed",
            Self::BadFigures => "bad figures",
            Self::NotStarted => "not started",
            Self::NotRun => "not run",
            Self::Failed => "failed",
        }
    }
}

/// A run's memory samples: exact for the score, and thinned for the chart.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Memory {
    pub samples: u64,
    pub sum_kib: u64,
    /// Each of `rss_kib` is the largest of this many samples.
    pub stride: u64,
    pub rss_kib: Vec<u64>,
}

impl Memory {
    /// A chart is not much wider than this many strokes.
    const MOST_POINTS: usize = 200;

    pub fn new(samples_kib: &[u64]) -> Self {
        let stride = samples_kib.len().div_ceil(Self::MOST_POINTS).max(1);
        let peaks = samples_kib
            .chunks(stride)
            .filter_map(|chunk| chunk.iter().max());
        Self {
            samples: samples_kib.len() as u64,
            sum_kib: samples_kib.iter().sum(),
            stride: stride as u64,
            rss_kib: peaks.copied().collect(),
        }
    }
}

impl Results {
    pub fn raced(&self) -> impl Iterator<Item = &Allocator> {
        self.allocators
            .iter()
            .filter(|allocator| allocator.absent.is_none())
    }

    /// The names of a workload's rows.
    pub fn rows(&self, workload: &Workload) -> Vec<&str> {
        let names = self.raced().map(|allocator| allocator.name.as_str());
        names.chain(workload.has_floor.then_some(FLOOR)).collect()
    }

    /// Each group's name and workloads, in the order of the suite.
    pub fn groups(&self) -> Vec<(&str, Vec<&Workload>)> {
        let has_groups = self
            .workloads
            .iter()
            .any(|workload| workload.group.is_some());
        let unnamed = if has_groups { "ungrouped" } else { "all" };
        let mut groups: Vec<(&str, Vec<&Workload>)> = Vec::new();
        for workload in &self.workloads {
            let name = workload.group.as_deref().unwrap_or(unnamed);
            match groups.iter_mut().find(|group| group.0 == name) {
                Some(group) => group.1.push(workload),
                None => groups.push((name, vec![workload])),
            }
        }
        groups
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_peak_and_the_exact_sum() {
        let mut samples = vec![10; 1001];
        samples[333] = 99;
        let memory = Memory::new(&samples);
        assert_eq!(
            (memory.samples, memory.sum_kib, memory.stride),
            (1001, 10_099, 6)
        );
        assert_eq!((memory.rss_kib.len(), memory.rss_kib[333 / 6]), (167, 99));
    }
}
