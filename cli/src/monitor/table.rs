//! `samples.csv`.

use std::fs::File;
use std::io;

use serde::Serialize;

use super::VERSION;
use crate::watch::Sample;

/// Running totals, named alike in `samples.csv` and `summary.json`.
#[derive(Serialize)]
pub struct Totals {
    pub cpu_seconds: f64,
    minor_faults: u64,
    major_faults: u64,
    voluntary_switches: u64,
    involuntary_switches: u64,
    pub disk_read_bytes: Option<u64>,
    disk_written_bytes: Option<u64>,
    namespace_received_bytes: Option<u64>,
    namespace_sent_bytes: Option<u64>,
}

impl Totals {
    pub fn of(sample: &Sample) -> Self {
        let counters = &sample.counters;
        Self {
            cpu_seconds: to_microseconds(counters.cpu_nanoseconds as f64 / 1e9),
            minor_faults: counters.minor_faults,
            major_faults: counters.major_faults,
            voluntary_switches: counters.voluntary_switches,
            involuntary_switches: counters.involuntary_switches,
            disk_read_bytes: sample.disk_is_known.then_some(counters.disk_read_bytes),
            disk_written_bytes: sample.disk_is_known.then_some(counters.disk_written_bytes),
            namespace_received_bytes: sample.network.map(|bytes| bytes[0]),
            namespace_sent_bytes: sample.network.map(|bytes| bytes[1]),
        }
    }
}

#[derive(Serialize)]
struct Levels {
    seconds: f64,
    rss_bytes: Option<u64>,
    pss_bytes: Option<u64>,
    processes: Option<u64>,
    threads: Option<u64>,
}

/// A column and not a comment, so that any CSV reader can open the file.
#[derive(Serialize)]
struct Format {
    version: u32,
}

pub struct Table(csv::Writer<File>);

impl Table {
    pub fn new(file: File) -> Self {
        Self(csv::Writer::from_writer(file))
    }

    /// Each row reaches the file at once, so that killing the monitor loses none. The row that
    /// closes a watch has only totals.
    pub fn append(&mut self, sample: &Sample, is_closing: bool) -> io::Result<()> {
        let level = |value| (!is_closing).then_some(value);
        let levels = Levels {
            seconds: to_microseconds(sample.seconds),
            rss_bytes: level(sample.rss_bytes),
            pss_bytes: sample.pss_bytes,
            processes: level(sample.processes),
            threads: level(sample.threads),
        };
        let format = Format { version: VERSION };
        self.0.serialize((levels, Totals::of(sample), format))?;
        self.0.flush()
    }
}

pub fn to_microseconds(seconds: f64) -> f64 {
    (seconds * 1e6).round() / 1e6
}
