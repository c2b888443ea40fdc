//! `summary.json`, and its gist for the terminal.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use serde::Serialize;

use super::table::{to_microseconds, Totals};
use super::VERSION;
use crate::chart::Unit;
use crate::watch::{Outcome, Sample};

const NETWORK_NOTE: &str =
    "network traffic is that of the whole network namespace: Linux does not count it for each process";
const DISK_NOTE: &str = "disk traffic and proportional memory are left empty where a process is \
    another user's or otherwise hides them";

#[derive(Clone, Serialize)]
pub struct Subject {
    pub command: Vec<String>,
    pub pid: i32,
    pub attached: bool,
}

impl Subject {
    pub fn running(pid: i32) -> Self {
        let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let line = String::from_utf8_lossy(&line);
        Self {
            command: line.split_terminator('\0').map(String::from).collect(),
            pid,
            attached: true,
        }
    }

    pub(super) fn title(&self) -> String {
        let command = self.command.join(" ");
        match self.attached {
            true => format!("process {}, {command}", self.pid),
            false => command,
        }
    }
}

/// Why a summary was written.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Ended,
    Interrupted,
}

/// What the samples add to the outcome.
#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Extremes {
    peak_pss_bytes: Option<u64>,
    peak_processes: Option<u64>,
    peak_threads: Option<u64>,
    samples: u64,
    #[serde(skip)]
    disk_was_hidden: bool,
}

impl Extremes {
    pub fn add(&mut self, sample: &Sample) {
        self.peak_pss_bytes = self.peak_pss_bytes.max(sample.pss_bytes);
        self.peak_processes = self.peak_processes.max(Some(sample.processes));
        self.peak_threads = self.peak_threads.max(Some(sample.threads));
        self.samples += 1;
        self.disk_was_hidden |= !sample.disk_is_known;
    }
}

#[derive(Serialize)]
pub struct Summary {
    version: u32,
    #[serde(flatten)]
    subject: Subject,
    outcome: Ending,
    exit_code: Option<i32>,
    signal: Option<i32>,
    wall_seconds: f64,
    peak_rss_bytes: u64,
    final_rss_bytes: Option<u64>,
    #[serde(flatten)]
    totals: Totals,
    #[serde(flatten)]
    extremes: Extremes,
    processes_left: u64,
    monitor_cpu_percent: f64,
    notes: Vec<String>,
}

impl Summary {
    pub(super) fn new(
        subject: Subject,
        ending: Ending,
        outcome: &Outcome,
        extremes: Extremes,
    ) -> Self {
        let totals = Totals::of(&outcome.totals);
        let mut notes = vec![NETWORK_NOTE.to_owned()];
        if extremes.disk_was_hidden || totals.disk_read_bytes.is_none() {
            notes.push(DISK_NOTE.to_owned());
        }
        if let Some(pause) = outcome.slowed_to {
            notes.push(format!(
                "sampling slowed to once in {} to limit its cost; --interval sets a fixed pace",
                Unit::Seconds.show(pause.as_secs_f64())
            ));
        }
        let share = outcome.watcher_cpu_seconds / outcome.wall_seconds.max(1e-6);
        Self {
            version: VERSION,
            subject,
            outcome: ending,
            exit_code: outcome.status.and_then(|status| status.code()),
            signal: outcome.status.and_then(|status| status.signal()),
            wall_seconds: to_microseconds(outcome.wall_seconds),
            peak_rss_bytes: outcome.peak_rss_bytes,
            final_rss_bytes: outcome.final_rss_bytes,
            totals,
            extremes,
            processes_left: outcome.totals.processes,
            monitor_cpu_percent: (share * 1e5).round() / 1e3,
            notes,
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let bytes = |bytes: u64| Unit::Bytes.show(bytes as f64);
        let mut lines = vec![format!(
            "time {}, CPU {}, peak memory {}, final memory {}",
            Unit::Seconds.show(self.wall_seconds),
            Unit::Seconds.show(self.totals.cpu_seconds),
            bytes(self.peak_rss_bytes),
            self.final_rss_bytes.map_or("not sampled".into(), bytes),
        )];
        lines.extend(self.notes.iter().map(|note| format!("note: {note}")));
        if self.outcome == Ending::Ended && self.processes_left > 0 {
            let left = self.processes_left;
            lines.push(format!(
                "note: the watch ended with the first process, and {left} more still ran"
            ));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_slowed_pace_is_noted() {
        let lines = |slowed_to| {
            let outcome = Outcome {
                status: None,
                wall_seconds: 3.0,
                cpu_seconds: 0.0,
                peak_rss_bytes: 0,
                final_rss_bytes: None,
                watcher_cpu_seconds: 0.0,
                slowed_to,
                totals: Sample::default(),
            };
            let summary = Summary::new(
                Subject::running(0),
                Ending::Ended,
                &outcome,
                Extremes::default(),
            );
            summary.lines().concat()
        };
        assert!(lines(Some(Duration::from_secs(2))).contains("slowed to once in 2.00 s"));
        assert!(!lines(None).contains("slowed"));
    }
}
