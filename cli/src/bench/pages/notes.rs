//! What a reader must know besides the numbers.

use std::collections::BTreeSet;

use super::Page;
use crate::bench::results::{Comparison, Outcome, Results, Workload};
use crate::bench::row::Measure;
use crate::bench::statistics::FEWEST_FOR_INTERVAL;
use crate::bench::summary::{GroupSummary, RowSummary, Summary};

pub fn on_race(page: &mut Page, summary: &Summary) {
    let results = summary.results;
    if !results.complete {
        page.paragraph("The race did not finish. This is what had been measured.");
    }
    if results.load {
        page.paragraph("A background load kept every core busy.");
    }
    if summary
        .rows
        .iter()
        .any(|row| (1..FEWEST_FOR_INTERVAL).contains(&row.row.runs.len()))
    {
        page.paragraph(format!("An interval needs {FEWEST_FOR_INTERVAL} runs; ratios with fewer are marked \"few runs\"."));
    }
    let absent = results
        .allocators
        .iter()
        .filter(|allocator| allocator.absent.is_some());
    let absent: Vec<&str> = absent.map(|allocator| &*allocator.name).collect();
    if !absent.is_empty() {
        page.paragraph(format!("Absent: {}.", absent.join(", ")));
    }
}

pub fn on_workload(page: &mut Page, workload: &Workload, rows: &[&RowSummary]) {
    if workload.preloads_libc {
        page.paragraph(
            "The program links another allocator, so libc.so.6 was preloaded for glibc's row.",
        );
    }
    let finished = || rows.iter().filter(|row| row.outcome == Outcome::Ok);
    match workload.output {
        Comparison::Varies => page.paragraph(
            "The output varies from run to run on glibc itself, so it was not compared.",
        ),
        Comparison::NotCompared if finished().count() > 0 => {
            page.paragraph("The output was not compared.")
        }
        _ => {}
    }
    if finished().any(|row| row.row.values(Measure::Final).len() < row.row.runs.len()) {
        page.paragraph(
            "Runs that ended before their first memory sample have no final memory or score.",
        );
    }
}

pub fn on_group(page: &mut Page, name: &str, workloads: &[&Workload], means: &[&GroupSummary]) {
    let counted = |name: &&str| means.iter().any(|mean| mean.workloads.contains(name));
    let names = workloads.iter().map(|workload| &*workload.name);
    let left_out: Vec<&str> = names.filter(|name| !counted(name)).collect();
    if !left_out.is_empty() {
        page.paragraph(format!(
            "The means of {name} leave out what has no figures on glibc: {}.",
            left_out.join(", ")
        ));
    }
}

pub fn figures<'a>(rows: &[&RowSummary<'a>]) -> Vec<Measure<'a>> {
    let names: BTreeSet<&str> = rows.iter().flat_map(|row| row.row.figures()).collect();
    names.into_iter().map(Measure::Figure).collect()
}

/// As a shell would take it.
pub fn command(workload: &Workload) -> String {
    let quote = |word: &String| {
        let is_plain =
            |character: char| character.is_ascii_alphanumeric() || "-_./=:,+@%".contains(character);
        match !word.is_empty() && word.chars().all(is_plain) {
            true => word.clone(),
            false => format!("'{}'", word.replace('\'', r"'\''")),
        }
    };
    workload
        .command
        .iter()
        .map(quote)
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn method(results: &Results) -> [String; 3] {
    [
        "Each round ran every workload on every allocator, in a shuffled order, after a warm-up that \
         checked which library served malloc. A ratio is the geometric mean of the ratios within \
         rounds, and its interval is Student's at 95%. A row with any failed run has no figures."
            .to_owned(),
        "The best other is the allocator against which a row does worst. The floor is not among \
         them, and rows named moat or moat-something are not compared with each other."
            .to_owned(),
        format!(
            "Memory is the resident size of the process tree, sampled every {} ms. The combined score \
             is (s + r*n/3) / (N + n/3), where a run has n samples with sum s and ends at r, and the \
             workload's slowest run on any row has N.",
            results.sample_interval_seconds * 1000.0
        ),
    ]
}
