//! The charts, whose memory does not grow with the length of the watch.

use crate::chart::{self, Marks, Series, Trace, Unit};
use crate::watch::Sample;

/// A reaped child's CPU time comes in ticks of 10 ms, so rates over less than this are noise.
const SHORTEST_RATE_SECONDS: f64 = 0.05;

type Figure = fn(&Sample) -> Option<f64>;

struct Plan {
    file: &'static str,
    title: &'static str,
    unit: Unit,
    series: &'static [(&'static str, Figure)],
}

const MEMORY: &str = "memory.svg";
/// Their two lines often coincide, so the one on top is dashed.
const DASHED: [&str; 2] = ["threads.svg", "network.svg"];

#[rustfmt::skip]
const PLANS: [Plan; 7] = [
    Plan { file: MEMORY, title: "Memory", unit: Unit::Bytes, series: &[
        ("resident (RSS)", |sample| Some(sample.rss_bytes as f64)),
        ("proportional (PSS), estimated between readings", |sample| Some(sample.pss_bytes? as f64)),
    ]},
    Plan { file: "cpu.svg", title: "CPU", unit: Unit::Percent, series: &[
        ("share of one core", |sample| Some(sample.counters.cpu_nanoseconds as f64 / 1e7)),
    ]},
    Plan { file: "faults.svg", title: "Page faults", unit: Unit::PerSecond, series: &[
        ("minor", |sample| Some(sample.counters.minor_faults as f64)),
        ("major", |sample| Some(sample.counters.major_faults as f64)),
    ]},
    Plan { file: "switches.svg", title: "Context switches", unit: Unit::PerSecond, series: &[
        ("voluntary", |sample| Some(sample.counters.voluntary_switches as f64)),
        ("involuntary", |sample| Some(sample.counters.involuntary_switches as f64)),
    ]},
    Plan { file: "threads.svg", title: "Threads and processes", unit: Unit::Count, series: &[
        ("threads", |sample| Some(sample.threads as f64)),
        ("processes", |sample| Some(sample.processes as f64)),
    ]},
    Plan { file: "disk.svg", title: "Disk", unit: Unit::BytesPerSecond, series: &[
        ("read", |sample| disk(sample, sample.counters.disk_read_bytes)),
        ("written", |sample| disk(sample, sample.counters.disk_written_bytes)),
    ]},
    Plan { file: "network.svg", title: "Whole network namespace", unit: Unit::BytesPerSecond, series: &[
        ("received by all its processes", |sample| Some(sample.network?[0] as f64)),
        ("sent by all its processes", |sample| Some(sample.network?[1] as f64)),
    ]},
];

fn disk(sample: &Sample, bytes: u64) -> Option<f64> {
    sample.disk_is_known.then_some(bytes as f64)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    PLANS.iter().map(|plan| plan.file)
}

#[derive(Clone, Default)]
struct Line {
    trace: Trace,
    /// The time and the total from which the next rate is reckoned.
    since: (f64, f64),
    has_rate: bool,
}

impl Line {
    fn add_total(&mut self, seconds: f64, total: f64, is_closing: bool) {
        let (start, before) = self.since;
        // The closing totals catch up on what every sample missed, which would look like a spike.
        // They serve only a command too short for any other rate.
        let is_left_out = match is_closing {
            true => self.has_rate,
            false => seconds - start < SHORTEST_RATE_SECONDS,
        };
        if is_left_out {
            return;
        }
        // A rate holds for the whole stretch.
        let rate = (total - before) / (seconds - start);
        self.trace.push(start, rate);
        self.trace.push(seconds, rate);
        self.since = (seconds, total);
        self.has_rate = true;
    }
}

pub struct Charts {
    lines: [Vec<Line>; PLANS.len()],
    /// Proportional memory as a share of resident, when last read.
    share: Option<f64>,
}

impl Charts {
    pub fn new() -> Self {
        Self {
            lines: PLANS.map(|plan| vec![Line::default(); plan.series.len()]),
            share: None,
        }
    }

    pub fn add(&mut self, sample: &Sample, is_closing: bool) {
        let sample = &self.with_estimate(sample);
        for (plan, lines) in PLANS.iter().zip(&mut self.lines) {
            for ((_, figure), line) in plan.series.iter().zip(lines) {
                let Some(value) = figure(sample) else {
                    continue;
                };
                if !matches!(plan.unit, Unit::Bytes | Unit::Count) {
                    line.add_total(sample.seconds, value, is_closing);
                } else if !is_closing {
                    line.trace.push(sample.seconds, value);
                }
            }
        }
    }

    /// A straight line between rare readings could show more proportional memory than resident.
    fn with_estimate(&mut self, sample: &Sample) -> Sample {
        let resident = sample.rss_bytes as f64;
        if let Some(bytes) = sample.pss_bytes {
            self.share = Some((bytes as f64 / resident).min(1.0));
        }
        // A process that hides one figure hides the other.
        let estimate = self.share.filter(|_| sample.disk_is_known);
        Sample {
            pss_bytes: sample
                .pss_bytes
                .or(estimate.map(|share| (share * resident) as u64)),
            ..*sample
        }
    }

    /// Each file's name and content. The marks are for the memory chart.
    pub fn draw(&self, subject: &str, marks: Marks) -> Vec<(&'static str, String)> {
        let draw = |(plan, lines): (&Plan, &Vec<Line>)| {
            let points: Vec<_> = lines.iter().map(|line| line.trace.points()).collect();
            let name = |((name, _), points): (&(&str, Figure), &Vec<_>)| match points.len() {
                0 => format!("{name}: not measured"),
                _ => name.to_string(),
            };
            let names: Vec<String> = plan.series.iter().zip(&points).map(name).collect();
            let series = names.iter().zip(&points).enumerate();
            let series = series.map(|(index, (name, points))| Series {
                name,
                index: match index {
                    0 if DASHED.contains(&plan.file) => chart::dashed(index),
                    _ => index,
                },
                points,
            });
            let marks = if plan.file == MEMORY {
                marks
            } else {
                Marks::default()
            };
            let title = format!("{}: {subject}", plan.title);
            let svg = chart::over_time(&title, plan.unit, &Vec::from_iter(series), marks);
            (plan.file, svg)
        };
        PLANS.iter().zip(&self.lines).map(draw).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closing_totals_are_drawn_only_if_nothing_else_is() {
        let mut line = Line::default();
        line.add_total(1.0, 10.0, false);
        line.add_total(1.5, 1000.0, true);
        assert_eq!(line.trace.points(), [(0.0, 10.0), (1.0, 10.0)]);

        let mut line = Line::default();
        line.add_total(0.01, 1.0, true);
        assert_eq!(line.trace.points(), [(0.0, 100.0), (0.01, 100.0)]);
    }

    #[test]
    fn received_traffic_is_dashed_so_that_sent_shows_beneath() {
        let charts = Charts::new().draw("subject", Marks::default());
        let (_, svg) = charts
            .iter()
            .find(|chart| chart.0 == "network.svg")
            .unwrap();
        let index = chart::dashed(0);
        assert!(svg.contains(&format!("class=\"series{index}\"")));
        assert!(svg.contains(&format!(".series{index}{{stroke-dasharray")));
    }
}
