//! What a tree holds at one moment, and what it has used so far.

use serde::{Deserialize, Serialize};

/// `None` is a figure that was not measured. [`super::Pace::Memory`] measures only `seconds`,
/// `rss_bytes` and `processes`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    pub seconds: f64,
    pub rss_bytes: u64,
    pub pss_bytes: Option<u64>,
    pub processes: u64,
    pub threads: u64,
    pub counters: Counters,
    /// False if some process's disk traffic is hidden from this user, so that the count is short.
    pub disk_is_known: bool,
    /// Bytes received and sent by the whole network namespace.
    pub network: Option<[u64; 2]>,
}

/// Totals since the watch began.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Counters {
    pub cpu_nanoseconds: u64,
    pub minor_faults: u64,
    pub major_faults: u64,
    pub voluntary_switches: u64,
    pub involuntary_switches: u64,
    pub disk_read_bytes: u64,
    pub disk_written_bytes: u64,
}

impl Counters {
    pub(super) fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }

    pub(super) fn minus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }

    pub(super) fn at_least(self, other: Self) -> Self {
        self.combine(other, u64::max)
    }

    fn combine(self, other: Self, with: fn(u64, u64) -> u64) -> Self {
        Self {
            cpu_nanoseconds: with(self.cpu_nanoseconds, other.cpu_nanoseconds),
            minor_faults: with(self.minor_faults, other.minor_faults),
            major_faults: with(self.major_faults, other.major_faults),
            voluntary_switches: with(self.voluntary_switches, other.voluntary_switches),
            involuntary_switches: with(self.involuntary_switches, other.involuntary_switches),
            disk_read_bytes: with(self.disk_read_bytes, other.disk_read_bytes),
            disk_written_bytes: with(self.disk_written_bytes, other.disk_written_bytes),
        }
    }
}
