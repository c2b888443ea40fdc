//! The page for a terminal: medians, and ratios to glibc.

use super::{cells, notes, Cell, Page, Tone};
use crate::bench::results::{Workload, GLIBC};
use crate::bench::row::Measure;
use crate::bench::summary::{GroupSummary, RowSummary, Summary};

pub fn brief(summary: &Summary) -> Page {
    let mut page = Page::default();
    for workload in &summary.results.workloads {
        add_workload(&mut page, workload, &summary.rows_of(workload));
    }
    for (name, workloads) in summary.results.groups() {
        let means: Vec<_> = summary
            .groups
            .iter()
            .filter(|mean| mean.group == name)
            .collect();
        let count = means.first().map_or(0, |mean| mean.workloads.len());
        if workloads.len() > 1 && count > 0 {
            page.heading(
                2,
                format!(
                    "{name}: geometric means over {count} of {} workloads",
                    workloads.len()
                ),
            );
            let header = [
                "",
                "time to glibc",
                "time to best other",
                "peak",
                "final",
                "score",
            ];
            page.numbers(&header, means.iter().map(|mean| group_line(mean)).collect());
            notes::on_group(&mut page, name, &workloads, &means);
        }
    }
    page.heading(
        2,
        "Medians, and ratios with 95% confidence intervals. Lower is better.",
    );
    notes::on_race(&mut page, summary);
    page
}

fn add_workload(page: &mut Page, workload: &Workload, rows: &[&RowSummary]) {
    let runs = rows.iter().map(|row| row.row.runs.len()).max().unwrap_or(0);
    page.heading(
        2,
        format!(
            "{}: {runs} timed run{}",
            workload.name,
            if runs == 1 { "" } else { "s" }
        ),
    );
    let header = [
        "", "time", "sd", "to glibc", "peak", "to glibc", "final", "sd", "score",
    ];
    page.numbers(
        &header,
        rows.iter()
            .map(|row| cells::line(row, || numbers(row)))
            .collect(),
    );

    if workload.has_floor {
        let to_floor = |row: &&RowSummary| {
            let ratio = row.get(Measure::Time)?.ratios.to_floor?;
            Some(vec![Cell::new(row.allocator), cells::ratio(Some(ratio))])
        };
        let lines: Vec<_> = rows.iter().filter_map(to_floor).collect();
        if !lines.is_empty() {
            page.numbers(&["", "time to floor"], lines);
        }
    }
    for figure in notes::figures(rows) {
        let line = |row: &&RowSummary| {
            let ratios = &row.get(figure)?.ratios;
            let name = Cell::new(row.allocator);
            Some(vec![
                name,
                cells::median(row, figure),
                cells::ratio(ratios.to_glibc),
                cells::to_best(Some(ratios)),
            ])
        };
        page.numbers(
            &["", figure.title(), "to glibc", "to best other"],
            rows.iter().filter_map(line).collect(),
        );
    }
    notes::on_workload(page, workload, rows);
    // What fails on glibc too is most likely a mistake in the command, which its stderr will name.
    let on_glibc = rows
        .iter()
        .find(|row| row.allocator == GLIBC)
        .and_then(|row| row.row.failure);
    if let Some(line) = on_glibc.and_then(|run| run.stderr_tail.lines().last()) {
        page.paragraph(format!("On glibc, stderr ended with: {line}"));
    }
}

fn numbers(row: &RowSummary) -> Vec<Cell> {
    let to_glibc = |measure| {
        row.get(measure)
            .and_then(|measured| measured.ratios.to_glibc)
    };
    vec![
        cells::median(row, Measure::Time),
        spread(row, Measure::Time, 1),
        cells::ratio(to_glibc(Measure::Time)),
        cells::median(row, Measure::Peak),
        cells::bare_ratio(to_glibc(Measure::Peak)),
        cells::median(row, Measure::Final),
        spread(row, Measure::Final, 0),
        cells::median(row, Measure::Score),
    ]
}

/// The standard deviation, as a share of the mean.
fn spread(row: &RowSummary, measure: Measure, decimals: usize) -> Cell {
    let description = row.get(measure).map(|measured| &measured.description);
    let share = description
        .filter(|of| of.mean > 0.0)
        .and_then(|of| Some(of.standard_deviation? / of.mean));
    share.map_or(cells::none(), |share| {
        Cell::new(format!("{:.decimals$}%", share * 100.0))
    })
}

fn group_line(mean: &GroupSummary) -> Vec<Cell> {
    let name = Cell::new(mean.allocator);
    if !mean.missing.is_empty() {
        let why = format!("no mean: no figures for {}", mean.missing.join(", "));
        return vec![name, Cell::new(why).toned(Tone::Failure)];
    }
    let ratios = |measure: Measure| mean.measures.get(measure.key());
    let to_glibc = |measure| ratios(measure).and_then(|ratios| ratios.to_glibc);
    vec![
        name,
        cells::ratio(to_glibc(Measure::Time)),
        cells::to_best(ratios(Measure::Time)),
        cells::bare_ratio(to_glibc(Measure::Peak)),
        cells::bare_ratio(to_glibc(Measure::Final)),
        cells::bare_ratio(to_glibc(Measure::Score)),
    ]
}
