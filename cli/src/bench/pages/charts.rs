//! The charts of the full page, and the names of their files.

use std::collections::BTreeSet;

use super::{cells, Block};
use crate::bench::results::{Outcome, Run, Workload, GLIBC};
use crate::bench::row::Measure;
use crate::bench::summary::{GroupSummary, RowSummary, Summary};
use crate::chart::{self, Marks, Series, Unit};

const LONGEST_STEM: usize = 120;
const MOAT: &str = "moat";

pub struct Charts<'a> {
    summary: &'a Summary<'a>,
    files: BTreeSet<String>,
}

impl<'a> Charts<'a> {
    pub fn new(summary: &'a Summary<'a>) -> Self {
        Self {
            summary,
            files: BTreeSet::new(),
        }
    }

    /// Each allocator's run of median time.
    pub fn memory(&mut self, workload: &Workload, rows: &[&RowSummary]) -> Option<Block> {
        let trace = |row: &&RowSummary| {
            let mut runs = row.row.runs.clone();
            runs.sort_by(|left, right| left.wall_seconds.total_cmp(&right.wall_seconds));
            runs.get(runs.len() / 2)
                .map_or(Vec::new(), |run| self.points(run))
        };
        let traces: Vec<_> = rows.iter().map(trace).collect();
        if traces.iter().all(Vec::is_empty) {
            return None;
        }
        let names: Vec<String> = rows.iter().map(|row| label(row)).collect();
        let series = rows.iter().zip(names.iter().zip(&traces));
        let mut series: Vec<_> = series
            .map(|(row, (name, points))| Series {
                name,
                index: self.colour(row.allocator),
                points,
            })
            .collect();
        // The first is drawn on top.
        series.sort_by_key(|series| series.index != chart::PROMINENT);
        let title = format!(
            "{}: memory over time, in the run of median time",
            workload.name
        );
        let svg = chart::over_time(&title, Unit::Bytes, &series, Marks::default());
        Some(self.block(&workload.name, "memory", title, svg))
    }

    /// The same on every chart.
    fn colour(&self, allocator: &str) -> usize {
        let names = self.summary.results.raced().map(|raced| &*raced.name);
        let others = names.filter(|name| ![MOAT, GLIBC].contains(name));
        match allocator {
            MOAT => chart::PROMINENT,
            GLIBC => chart::MUTED,
            _ => chart::ordinary(others.take_while(|name| *name != allocator).count()),
        }
    }

    fn points(&self, run: &Run) -> Vec<(f64, f64)> {
        let Some(last) = run.final_rss_bytes else {
            return Vec::new();
        };
        let step = self.summary.results.sample_interval_seconds * run.memory.stride as f64;
        let point = |(index, kib): (usize, &u64)| {
            (
                ((index + 1) as f64 * step).min(run.wall_seconds),
                *kib as f64 * 1024.0,
            )
        };
        let samples = run.memory.rss_kib.iter().enumerate().map(point);
        [(0.0, 0.0)]
            .into_iter()
            .chain(samples)
            .chain([(run.wall_seconds, last as f64)])
            .collect()
    }

    pub fn runs(&mut self, workload: &Workload, rows: &[&RowSummary], measure: Measure) -> Block {
        let (stem, what) = match measure {
            Measure::Figure(name) => (format!("figure-{name}"), name.to_owned()),
            _ => (measure.title().to_owned(), measure.title().to_lowercase()),
        };
        let title = format!("{}: {what} of every run", workload.name);
        let lines: Vec<_> = rows
            .iter()
            .map(|row| {
                (
                    label(row),
                    self.colour(row.allocator),
                    row.row.values(measure),
                )
            })
            .collect();
        let svg = dots(&title, cells::unit(measure), &lines);
        self.block(&workload.name, &stem, title, svg)
    }

    pub fn group(&mut self, name: &str, means: &[&GroupSummary]) -> Option<Block> {
        let line = |mean: &&GroupSummary| {
            let own = self.summary.rows.iter().filter(|row| {
                row.allocator == mean.allocator && mean.workloads.contains(&row.workload)
            });
            let ratio = |row: &RowSummary| {
                Some(
                    row.get(Measure::Time)?
                        .ratios
                        .to_glibc
                        .map_or(1.0, |to| to.ratio),
                )
            };
            let note = if mean.missing.is_empty() {
                ""
            } else {
                " (incomplete)"
            };
            (
                format!("{}{note}", mean.allocator),
                self.colour(mean.allocator),
                own.filter_map(ratio).collect::<Vec<_>>(),
            )
        };
        let lines: Vec<_> = means.iter().map(line).collect();
        if lines.iter().all(|(_, _, ratios)| ratios.is_empty()) {
            return None;
        }
        let title =
            format!("{name}: time to glibc, a dot for each workload and a bar at their median");
        let svg = dots(&title, Unit::Count, &lines);
        Some(self.block(name, "ratios", title, svg))
    }

    fn block(&mut self, subject: &str, kind: &str, title: String, svg: String) -> Block {
        let plain = |character: char| {
            if character.is_ascii_alphanumeric() {
                character.to_ascii_lowercase()
            } else {
                '-'
            }
        };
        let stem: String = format!("{subject}-{kind}")
            .chars()
            .map(plain)
            .take(LONGEST_STEM)
            .collect();
        let stem = stem.trim_start_matches('-');
        let mut file = format!("{stem}.svg");
        for copy in 2.. {
            if self.files.insert(file.clone()) {
                break;
            }
            file = format!("{stem}-{copy}.svg");
        }
        Block::Chart { file, title, svg }
    }
}

fn label(row: &RowSummary) -> String {
    match row.outcome {
        Outcome::Ok => row.allocator.to_owned(),
        outcome => format!("{} ({})", row.allocator, outcome.words()),
    }
}

fn dots(title: &str, unit: Unit, lines: &[(String, usize, Vec<f64>)]) -> String {
    let rows: Vec<_> = lines
        .iter()
        .map(|(name, index, values)| chart::Row {
            name,
            index: *index,
            values,
        })
        .collect();
    chart::dots(title, unit, &rows)
}
