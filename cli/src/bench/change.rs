//! What changed from one saved result to another. Their runs are not pairs.

use std::collections::BTreeMap;

use serde::Serialize;

use super::results::{Outcome, Results, Workload, GLIBC};
use super::row::{Measure, Row};
use super::saved;
use super::statistics::{Estimate, Ratio};

/// The score is left out, because each race scales it by its own slowest run.
const MEASURES: [Measure; 4] = [Measure::Time, Measure::Peak, Measure::Final, Measure::Cpu];

/// Every ratio is new over old.
#[derive(Serialize)]
pub struct Change<'a> {
    version: u64,
    /// Reasons to doubt the comparison.
    pub warnings: Vec<String>,
    pub rows: Vec<RowChange<'a>>,
    pub groups: Vec<GroupChange<'a>>,
}

#[derive(Serialize)]
pub struct RowChange<'a> {
    pub workload: &'a str,
    pub allocator: &'a str,
    pub old_outcome: Outcome,
    pub new_outcome: Outcome,
    #[serde(flatten)]
    pub ratios: Changes<'a>,
    pub figures: BTreeMap<&'a str, Ratio>,
}

#[derive(Serialize)]
pub struct GroupChange<'a> {
    pub group: &'a str,
    pub allocator: &'a str,
    pub workloads: Vec<&'a str>,
    #[serde(flatten)]
    pub ratios: Changes<'a>,
}

#[derive(Serialize)]
pub struct Changes<'a> {
    pub measures: BTreeMap<&'a str, Ratio>,
    /// The change in time's ratio to glibc, from which a change in the machine's speed cancels.
    pub time_to_glibc: Option<Ratio>,
}

/// One workload's rows, old and new.
struct Sides<'a>([Vec<Row<'a>>; 2]);

impl<'a> Sides<'a> {
    fn new(old: &'a Results, new: &'a Results, name: &str) -> Self {
        Self([old, new].map(|results| {
            find(results, name).map_or(Vec::new(), |workload| Row::all_of(results, workload))
        }))
    }

    fn rows(&self, allocator: &str) -> [Option<&Row<'a>>; 2] {
        [0, 1].map(|side| self.0[side].iter().find(|row| row.allocator == allocator))
    }

    fn change(&self, allocator: &str, measure: Measure) -> Option<Estimate> {
        let [old, new] = self
            .rows(allocator)
            .map(|row| Estimate::of(&row?.values(measure)));
        Some(new?.over(old?))
    }

    fn change_to_glibc(&self, allocator: &str) -> Option<Estimate> {
        let (own, glibc) = (self.rows(allocator), self.rows(GLIBC));
        let [old, new] = [0, 1].map(|side| own[side]?.against(glibc[side]?, Measure::Time));
        (allocator != GLIBC).then_some(new?.over(old?))
    }

    fn compare(&self, row: &Row<'a>) -> RowChange<'a> {
        let (workload, allocator) = (row.workload, row.allocator);
        let [old_outcome, new_outcome] = self
            .rows(allocator)
            .map(|row| row.map_or(Outcome::NotRun, Row::outcome));
        let figure = |name| Some((name, self.change(allocator, Measure::Figure(name))?.ratio()));
        RowChange {
            workload,
            allocator,
            old_outcome,
            new_outcome,
            ratios: changes(&[self], allocator),
            figures: row.figures().into_iter().filter_map(figure).collect(),
        }
    }
}

impl<'a> Change<'a> {
    pub fn new(old: &'a Results, new: &'a Results) -> Self {
        let mut rows = Vec::new();
        let dropped = old
            .workloads
            .iter()
            .filter(|old| find(new, &old.name).is_none());
        for workload in new.workloads.iter().chain(dropped) {
            let sides = Sides::new(old, new, &workload.name);
            let [old_rows, new_rows] = &sides.0;
            let dropped = old_rows
                .iter()
                .filter(|row| sides.rows(row.allocator)[1].is_none());
            rows.extend(new_rows.iter().chain(dropped).map(|row| sides.compare(row)));
        }
        let mut groups = Vec::new();
        for (group, workloads) in new.groups() {
            let all = workloads
                .iter()
                .map(|workload| Sides::new(old, new, &workload.name));
            let shared: Vec<_> = all
                .filter(|sides| sides.change(GLIBC, Measure::Time).is_some())
                .collect();
            let field: Vec<&Sides> = shared.iter().collect();
            groups.extend(new.raced().map(|allocator| GroupChange {
                group,
                allocator: &allocator.name,
                workloads: field.iter().map(|sides| sides.0[1][0].workload).collect(),
                ratios: changes(&field, &allocator.name),
            }));
        }
        Self {
            version: saved::VERSION,
            warnings: warnings(old, new),
            rows,
            groups,
        }
    }

    pub fn has_common_row(&self) -> bool {
        self.rows
            .iter()
            .any(|row| ![row.old_outcome, row.new_outcome].contains(&Outcome::NotRun))
    }
}

fn find<'a>(results: &'a Results, name: &str) -> Option<&'a Workload> {
    results
        .workloads
        .iter()
        .find(|workload| workload.name == name)
}

/// Geometric means over all of `field`, or none.
fn changes<'a>(field: &[&Sides], allocator: &str) -> Changes<'a> {
    let mean = |in_one: &dyn Fn(&Sides) -> Option<Estimate>| {
        let parts: Option<Vec<Estimate>> = field.iter().map(|sides| in_one(sides)).collect();
        Some(Estimate::geometric_mean(&parts?)?.ratio())
    };
    let entry = |measure: Measure<'a>| {
        Some((
            measure.key(),
            mean(&|sides| sides.change(allocator, measure))?,
        ))
    };
    Changes {
        measures: MEASURES.into_iter().filter_map(entry).collect(),
        time_to_glibc: mean(&|sides| sides.change_to_glibc(allocator)),
    }
}

fn warnings(old: &Results, new: &Results) -> Vec<String> {
    let mut warnings = Vec::new();
    for ((name, was), (_, is)) in old.machine.facts().into_iter().zip(new.machine.facts()) {
        if was != is {
            warnings.push(format!(
                "The machines differ: {name} was {was}, and is {is}."
            ));
        }
    }
    if old.load != new.load {
        let side = if old.load { "old" } else { "new" };
        warnings.push(format!("Only the {side} race had a background load."));
    }
    for (side, results) in [("old", old), ("new", new)] {
        if !results.complete {
            warnings.push(format!("The {side} race did not finish."));
        }
    }
    for workload in &new.workloads {
        if find(old, &workload.name).is_some_and(|old| old.command != workload.command) {
            warnings.push(format!("The command of {} differs.", workload.name));
        }
    }
    for is in new.raced() {
        let mut namesakes = old.raced().filter(|was| was.name == is.name);
        if namesakes.any(|was| was.options != is.options || was.env != is.env) {
            warnings.push(format!("The settings of {} differ.", is.name));
        }
    }
    warnings
}
