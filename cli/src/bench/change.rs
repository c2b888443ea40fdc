//! What changed from one saved result to another. Their runs are not pairs.

use std::collections::BTreeMap;

use serde::Serialize;

use super::bindings::LIBC;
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
    /// The workloads, allocators or single rows that the other result lacks.
    pub only_old: Vec<String>,
    pub only_new: Vec<String>,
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

    fn has_run(&self, allocator: &str) -> [bool; 2] {
        self.rows(allocator)
            .map(|row| row.is_some_and(|row| row.outcome() != Outcome::NotRun))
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
        for workload in &new.workloads {
            let sides = Sides::new(old, new, &workload.name);
            let in_both = sides.0[1]
                .iter()
                .filter(|row| sides.has_run(row.allocator) == [true; 2]);
            rows.extend(in_both.map(|row| sides.compare(row)));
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
            let in_both = new.raced().filter(|allocator| races(old, &allocator.name));
            groups.extend(in_both.map(|allocator| GroupChange {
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
            only_old: only_in(old, new),
            only_new: only_in(new, old),
        }
    }

    pub fn has_common_row(&self) -> bool {
        !self.rows.is_empty()
    }
}

/// Names each row that only `own` ran, or its workload or allocator if `other` has none of that.
fn only_in(own: &Results, other: &Results) -> Vec<String> {
    let mut names = Vec::new();
    for workload in &own.workloads {
        let sides = Sides::new(own, other, &workload.name);
        for Row { allocator, .. } in &sides.0[0] {
            if sides.has_run(allocator) != [true, false] {
                continue;
            }
            let name = if find(other, &workload.name).is_none() {
                workload.name.clone()
            } else if races(own, allocator) && !races(other, allocator) {
                (*allocator).to_owned()
            } else {
                format!("{} on {allocator}", workload.name)
            };
            if !names.contains(&name) {
                names.push(name);
            }
        }
    }
    names
}

fn races(results: &Results, name: &str) -> bool {
    results.raced().any(|allocator| allocator.name == name)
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
        let Some(was) = old.raced().find(|was| was.name == is.name) else {
            continue;
        };
        if was.library != is.library {
            let [before, now] = [was, is].map(|side| side.library.as_deref().unwrap_or(LIBC));
            warnings.push(format!(
                "The library of {} was {before}, and is {now}.",
                is.name
            ));
        }
        if was.options != is.options || was.env != is.env {
            warnings.push(format!("The settings of {} differ.", is.name));
        }
    }
    warnings
}
