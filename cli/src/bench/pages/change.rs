//! The page that compares two saved results.

use std::collections::BTreeSet;

use super::{cells, Cell, Page, Tone};
use crate::bench::change::{Change, Changes, RowChange};
use crate::bench::results::Outcome;
use crate::bench::row::Measure;

const HEADER: [&str; 5] = ["allocator", "time", "time to glibc", "peak", "final"];

pub fn change(change: &Change) -> Page {
    let mut page = Page::default();
    page.heading(1, "Benchmark comparison");
    page.paragraph(
        "New over old, with 95% confidence intervals. Lower is better. \"Time to glibc\" is the \
         change in the ratio to glibc, from which a change in the machine's speed cancels.",
    );
    for warning in &change.warnings {
        page.paragraph(format!("Warning: {warning}"));
    }
    add_unmatched(&mut page, change);
    let mut rest = &change.rows[..];
    while let Some(first) = rest.first() {
        let count = rest
            .iter()
            .take_while(|row| row.workload == first.workload)
            .count();
        add_workload(&mut page, &rest[..count]);
        rest = &rest[count..];
    }
    let mut names: Vec<&str> = change.groups.iter().map(|mean| mean.group).collect();
    names.dedup();
    for name in names {
        let means: Vec<_> = change
            .groups
            .iter()
            .filter(|mean| mean.group == name)
            .collect();
        let count = means[0].workloads.len();
        if count > 1 {
            page.heading(2, format!("{name}: geometric means over {count} workloads"));
            page.numbers(
                &HEADER,
                means
                    .iter()
                    .map(|mean| line(mean.allocator, &mean.ratios))
                    .collect(),
            );
        }
    }
    page
}

fn add_unmatched(page: &mut Page, change: &Change) {
    let sides = [("old", &change.only_old), ("new", &change.only_new)];
    let lists: Vec<String> = sides
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(side, names)| format!("Only in the {side}: {}.", names.join(", ")))
        .collect();
    if !lists.is_empty() {
        page.paragraph(lists.join(" "));
    }
}

fn add_workload(page: &mut Page, rows: &[RowChange]) {
    page.heading(2, rows[0].workload);
    let row_line = |row: &RowChange| match [row.old_outcome, row.new_outcome] {
        [Outcome::Ok, Outcome::Ok] => line(row.allocator, &row.ratios),
        [old, new] => {
            let text = format!("old: {}; new: {}", old.words(), new.words());
            vec![
                Cell::new(row.allocator),
                Cell::new(text).toned(cells::outcome(new).tone),
            ]
        }
    };
    page.numbers(&HEADER, rows.iter().map(row_line).collect());
    let figures: BTreeSet<&str> = rows
        .iter()
        .flat_map(|row| row.figures.keys().copied())
        .collect();
    for name in figures {
        let line = |row: &RowChange| {
            Some(vec![
                Cell::new(row.allocator),
                cells::ratio(Some(*row.figures.get(name)?)),
            ])
        };
        page.numbers(&["allocator", name], rows.iter().filter_map(line).collect());
    }
}

fn line(allocator: &str, changes: &Changes) -> Vec<Cell> {
    let name = Cell::new(allocator);
    if changes.measures.is_empty() {
        return vec![name, Cell::new("incomplete").toned(Tone::Failure)];
    }
    let of = |measure: Measure| cells::ratio(changes.measures.get(measure.key()).copied());
    vec![
        name,
        of(Measure::Time),
        cells::ratio(changes.time_to_glibc),
        of(Measure::Peak),
        of(Measure::Final),
    ]
}
