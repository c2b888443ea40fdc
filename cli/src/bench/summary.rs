//! The statistics of each row, and the geometric means of each group.

use std::collections::BTreeMap;

use serde::Serialize;

use super::results::{Outcome, Results, Workload, FLOOR, GLIBC};
use super::row::{Measure, Row};
use super::statistics::{describe, Description, Estimate, Ratio};

#[derive(Serialize)]
pub struct Summary<'a> {
    #[serde(skip)]
    pub results: &'a Results,
    pub rows: Vec<RowSummary<'a>>,
    pub groups: Vec<GroupSummary<'a>>,
}

#[derive(Serialize)]
pub struct RowSummary<'a> {
    pub workload: &'a str,
    pub allocator: &'a str,
    pub outcome: Outcome,
    measures: BTreeMap<&'a str, Measured<'a>>,
    figures: BTreeMap<&'a str, Measured<'a>>,
    #[serde(skip)]
    pub row: Row<'a>,
}

#[derive(Serialize)]
pub struct Measured<'a> {
    #[serde(flatten)]
    pub description: Description,
    #[serde(flatten)]
    pub ratios: Ratios<'a>,
}

#[derive(Serialize)]
pub struct Ratios<'a> {
    pub to_glibc: Option<Ratio>,
    pub to_best: Option<Ratio>,
    pub best: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_floor: Option<Ratio>,
}

#[derive(Serialize)]
pub struct GroupSummary<'a> {
    pub group: &'a str,
    pub allocator: &'a str,
    /// Those of the group for which glibc has figures. Every mean is over all of them.
    pub workloads: Vec<&'a str>,
    /// Those of them for which this allocator has none; it then has no mean.
    pub missing: Vec<&'a str>,
    pub measures: BTreeMap<&'a str, Ratios<'a>>,
}

impl<'a> RowSummary<'a> {
    pub fn get(&self, measure: Measure) -> Option<&Measured<'a>> {
        match measure {
            Measure::Figure(name) => self.figures.get(name),
            _ => self.measures.get(measure.key()),
        }
    }
}

impl<'a> Summary<'a> {
    pub fn new(results: &'a Results) -> Self {
        let mut rows = Vec::new();
        for workload in &results.workloads {
            rows.extend(summarise_workload(results, workload));
        }
        let mut groups = Vec::new();
        for (name, workloads) in results.groups() {
            groups.extend(summarise_group(results, name, &workloads));
        }
        Self {
            results,
            rows,
            groups,
        }
    }

    pub fn rows_of(&self, workload: &Workload) -> Vec<&RowSummary<'a>> {
        self.rows
            .iter()
            .filter(|row| row.workload == workload.name)
            .collect()
    }

    pub fn has_failure(&self) -> bool {
        self.rows
            .iter()
            .any(|summary| summary.row.failure.is_some())
    }
}

fn summarise_workload<'a>(results: &'a Results, workload: &'a Workload) -> Vec<RowSummary<'a>> {
    let field = [Row::all_of(results, workload)];
    let summarise = |row: Row<'a>| {
        let entry = |measure: Measure<'a>| {
            let description = describe(&row.values(measure))?;
            let ratios = ratios(results, &field, row.allocator, measure);
            Some((
                measure.key(),
                Measured {
                    description,
                    ratios,
                },
            ))
        };
        let figures = row.figures().into_iter().map(Measure::Figure);
        RowSummary {
            workload: row.workload,
            allocator: row.allocator,
            outcome: row.outcome(),
            measures: Measure::COMMON.into_iter().filter_map(entry).collect(),
            figures: figures.filter_map(entry).collect(),
            row,
        }
    };
    Row::all_of(results, workload)
        .into_iter()
        .map(summarise)
        .collect()
}

fn summarise_group<'a>(
    results: &'a Results,
    group: &'a str,
    workloads: &[&'a Workload],
) -> Vec<GroupSummary<'a>> {
    let all = workloads
        .iter()
        .map(|workload| Row::all_of(results, workload));
    let field: Vec<_> = all.filter(|rows| finisher(rows, GLIBC).is_some()).collect();
    let summarise = |allocator: &'a str| {
        let unfinished = field
            .iter()
            .filter(|rows| finisher(rows, allocator).is_none());
        let entry = |measure: Measure<'a>| {
            let ratios = ratios(results, &field, allocator, measure);
            (ratios.to_glibc.is_some() || ratios.to_best.is_some()).then(|| (measure.key(), ratios))
        };
        GroupSummary {
            group,
            allocator,
            workloads: field.iter().map(|rows| rows[0].workload).collect(),
            missing: unfinished.map(|rows| rows[0].workload).collect(),
            measures: Measure::COMMON.into_iter().filter_map(entry).collect(),
        }
    };
    results
        .raced()
        .map(|allocator| summarise(&allocator.name))
        .collect()
}

fn finisher<'r, 'a>(rows: &'r [Row<'a>], allocator: &str) -> Option<&'r Row<'a>> {
    rows.iter()
        .find(|row| row.allocator == allocator && !row.runs.is_empty())
}

/// `field` has the rows of each workload. A ratio is over all those workloads, or is not given.
fn ratios<'a>(results: &'a Results, field: &[Vec<Row>], own: &str, measure: Measure) -> Ratios<'a> {
    let against = |rival: &str| {
        let in_one =
            |rows: &Vec<Row>| finisher(rows, own)?.against(finisher(rows, rival)?, measure);
        let parts: Option<Vec<Estimate>> = field.iter().map(in_one).collect();
        Some(
            Estimate::geometric_mean(&parts?)
                .filter(|_| rival != own)?
                .ratio(),
        )
    };
    let rivals = results
        .raced()
        .filter(|rival| !(is_moat(own) && is_moat(&rival.name)));
    let best = rivals
        .filter_map(|rival| Some((rival.name.as_str(), against(&rival.name)?)))
        .max_by(|left, right| left.1.ratio.total_cmp(&right.1.ratio));
    Ratios {
        to_glibc: against(GLIBC),
        to_best: best.map(|(_, ratio)| ratio),
        best: best.map(|(name, _)| name),
        to_floor: against(FLOOR),
    }
}

/// Moat's presets and builds are not each other's rivals.
fn is_moat(allocator: &str) -> bool {
    allocator == "moat" || allocator.starts_with("moat-")
}
