//! The page with every statistic and chart.

use super::charts::Charts;
use super::{cells, matrix, notes, Block, Cell, Page};
use crate::bench::results::{Allocator, Results, Workload};
use crate::bench::row::Measure;
use crate::bench::summary::{RowSummary, Summary};
use crate::chart::Unit;

const HEADLINES: [Measure; 4] = [Measure::Time, Measure::Peak, Measure::Final, Measure::Score];

pub fn full(summary: &Summary) -> Page {
    let results = summary.results;
    let mut charts = Charts::new(summary);
    let mut page = Page::default();
    page.heading(1, "Allocator benchmark");
    page.paragraph(
        "Ratios to glibc, with 95% confidence intervals; glibc's own column has its median. \
         Lower is better.",
    );
    notes::on_race(&mut page, summary);
    for measure in HEADLINES {
        page.heading(2, measure.title());
        matrix::add(&mut page, summary, measure);
        for (name, workloads) in results.groups() {
            if measure == Measure::Time && workloads.len() > 1 {
                let means: Vec<_> = summary
                    .groups
                    .iter()
                    .filter(|mean| mean.group == name)
                    .collect();
                notes::on_group(&mut page, name, &workloads, &means);
                page.blocks.extend(charts.group(name, &means));
            }
        }
    }
    add_failures(&mut page, summary);
    for workload in &results.workloads {
        add_workload(&mut page, workload, &summary.rows_of(workload), &mut charts);
    }
    add_method(&mut page, results);
    page
}

fn add_failures(page: &mut Page, summary: &Summary) {
    if summary.has_failure() {
        page.heading(2, "Failures");
    }
    for RowSummary { row, .. } in &summary.rows {
        let Some(run) = row.failure else { continue };
        page.heading(3, format!("{} on {}", row.workload, row.allocator));
        page.paragraph(cells::failure(row).text);
        if !run.stderr_tail.trim().is_empty() {
            page.blocks.push(Block::Code(run.stderr_tail.clone()));
        }
    }
}

fn add_workload(page: &mut Page, workload: &Workload, rows: &[&RowSummary], charts: &mut Charts) {
    page.heading(2, format!("Workload: {}", workload.name));
    page.blocks.push(Block::Code(notes::command(workload)));
    notes::on_workload(page, workload, rows);
    page.blocks.extend(charts.memory(workload, rows));
    for measure in Measure::COMMON.into_iter().chain(notes::figures(rows)) {
        if rows.iter().any(|row| row.get(measure).is_some()) {
            add_statistics(page, workload, rows, measure);
            if !matches!(measure, Measure::Score | Measure::Cpu) {
                page.blocks.push(charts.runs(workload, rows, measure));
            }
        }
    }
}

fn add_statistics(page: &mut Page, workload: &Workload, rows: &[&RowSummary], measure: Measure) {
    let (unit, divisor) = match cells::unit(measure) {
        Unit::Seconds => (", in ms", 1e-3),
        Unit::Bytes => (", in MiB", f64::from(1 << 20)),
        _ => ("", 1.0),
    };
    page.heading(3, format!("{}{unit}", measure.title()));
    let mut header = vec![
        "allocator",
        "runs",
        "mean",
        "median",
        "min",
        "max",
        "range",
        "variance",
        "mean abs. dev.",
        "std. dev.",
        "to glibc",
        "to best other",
    ];
    header.extend(workload.has_floor.then_some("to floor"));
    let numbers = |row: &RowSummary| {
        let Some(measured) = row.get(measure) else {
            return vec![Cell::new("not measured")];
        };
        let (of, ratios) = (&measured.description, &measured.ratios);
        let always = [of.mean, of.median, of.minimum, of.maximum, of.range].map(Some);
        let variance = of.variance.map(|variance| variance / divisor);
        let spreads = [variance, of.mean_absolute_deviation, of.standard_deviation];
        let show = |value: Option<f64>| {
            value.map_or(cells::none(), |value| {
                Cell::new(cells::number(value / divisor))
            })
        };
        let mut line = vec![Cell::new(of.count.to_string())];
        line.extend(always.into_iter().chain(spreads).map(show));
        line.extend([cells::ratio(ratios.to_glibc), cells::to_best(Some(ratios))]);
        line.extend(workload.has_floor.then(|| cells::ratio(ratios.to_floor)));
        line
    };
    page.numbers(
        &header,
        rows.iter()
            .map(|row| cells::line(row, || numbers(row)))
            .collect(),
    );
}

fn add_method(page: &mut Page, results: &Results) {
    page.heading(2, "Method");
    for paragraph in notes::method(results) {
        page.paragraph(paragraph);
    }
    let facts = results
        .machine
        .facts()
        .into_iter()
        .chain([("Moat", results.moat_version.clone())]);
    page.words(
        &["machine", "value"],
        facts
            .map(|(name, value)| vec![Cell::new(name), Cell::new(value)])
            .collect(),
    );
    page.words(
        &["allocator", "library", "settings"],
        results.allocators.iter().map(allocator_line).collect(),
    );
}

fn allocator_line(allocator: &Allocator) -> Vec<Cell> {
    let library = match (&allocator.absent, &allocator.library) {
        (Some(reason), _) => format!("absent: {reason}"),
        (None, Some(path)) => path.rsplit('/').next().unwrap_or(path).to_owned(),
        (None, None) => "libc.so.6".to_owned(),
    };
    let variables = allocator
        .env
        .iter()
        .map(|(name, value)| format!("{name}={value}"));
    let settings: Vec<String> = allocator.options.iter().cloned().chain(variables).collect();
    [allocator.name.clone(), library, settings.join(" ")]
        .map(Cell::new)
        .to_vec()
}
