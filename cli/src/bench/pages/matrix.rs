//! One measure's ratios, workloads by allocators.

use super::{cells, Cell, Page, Tone};
use crate::bench::results::{Outcome, Workload, FLOOR, GLIBC};
use crate::bench::row::Measure;
use crate::bench::summary::{Ratios, Summary};

pub fn add(page: &mut Page, summary: &Summary, measure: Measure) {
    let results = summary.results;
    let mut columns: Vec<&str> = results.raced().map(|allocator| &*allocator.name).collect();
    if results.workloads.iter().any(|workload| workload.has_floor) {
        columns.push(FLOOR);
    }
    let mut lines = Vec::new();
    for (group, workloads) in results.groups() {
        // No means close a group of one, so it would read as part of the next.
        let is_alone = workloads.len() == 1 && results.workloads.len() > 1;
        for workload in &workloads {
            let mut line = workload_line(summary, workload, &columns, measure);
            if is_alone {
                line[0] = Cell::new(format!("{group}: {}", workload.name)).toned(Tone::Strong);
            }
            lines.push(line);
        }
        if workloads.len() > 1 {
            let line = |title, cell: fn(Option<&Ratios>) -> Cell| {
                let title = Cell::new(format!("{group}: {title}")).toned(Tone::Strong);
                let entry = |column: &&str| {
                    let mut means = summary.groups.iter();
                    match means.find(|mean| mean.group == group && mean.allocator == *column) {
                        Some(mean) if !mean.missing.is_empty() => Cell::new("incomplete"),
                        mean => cell(mean.and_then(|mean| mean.measures.get(measure.key()))),
                    }
                };
                [title]
                    .into_iter()
                    .chain(columns.iter().map(entry))
                    .collect()
            };
            lines.push(line("geometric mean", |ratios| {
                cells::ratio(ratios.and_then(|ratios| ratios.to_glibc))
            }));
            lines.push(line("to best other", cells::to_best));
        }
    }
    page.numbers(&[&["workload"], &columns[..]].concat(), lines);
}

fn workload_line(
    summary: &Summary,
    workload: &Workload,
    columns: &[&str],
    measure: Measure,
) -> Vec<Cell> {
    let rows = summary.rows_of(workload);
    let entry = |column: &&str| match rows.iter().find(|row| row.allocator == *column) {
        None => cells::none(),
        Some(row) if row.outcome != Outcome::Ok => cells::outcome(row.outcome),
        Some(row) if row.allocator == GLIBC => cells::median(row, measure),
        Some(row) => cells::ratio(
            row.get(measure)
                .and_then(|measured| measured.ratios.to_glibc),
        ),
    };
    [Cell::new(&workload.name)]
        .into_iter()
        .chain(columns.iter().map(entry))
        .collect()
}
