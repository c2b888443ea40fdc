//! Gathers the records of each bug.

use std::cmp::Reverse;
use std::collections::hash_map::DefaultHasher;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::Hasher;

use serde::Serialize;

use super::advice;
use super::count::last_counts;
use super::disassemble::{disassemble, Instruction};
use super::record::{Record, Severity};

#[derive(Serialize)]
pub struct Bug {
    pub id: String,
    pub kind: String,
    pub severity: Severity,
    pub total: u64,
    pub processes: usize,
    pub programs: BTreeSet<String>,
    pub actions: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_time: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_time: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub instructions: Vec<Instruction>,
    /// The record that says most.
    pub example: Record,
}

struct Sighting {
    time: String,
    count: u64,
}

struct Group {
    example: Record,
    actions: BTreeSet<String>,
    by_program_and_pid: BTreeMap<(String, u64), Vec<Sighting>>,
}

#[derive(Default)]
pub struct Grouper {
    groups: BTreeMap<String, Group>,
    /// Hashes of whole records: the same one may come from two copies of a log.
    seen: HashSet<u64>,
}

impl Grouper {
    pub fn add(&mut self, record: Record) {
        let mut hasher = DefaultHasher::new();
        hasher.write(&serde_json::to_vec(&record).expect("what was JSON can be JSON"));
        if !self.seen.insert(hasher.finish()) {
            return;
        }
        let group = self.groups.entry(record.id.clone());
        let group = group.or_insert_with(|| Group {
            example: record.clone(),
            actions: BTreeSet::new(),
            by_program_and_pid: BTreeMap::new(),
        });
        let process = (record.program.clone(), record.pid);
        let (time, count) = (record.time.clone(), record.count);
        let sightings = group.by_program_and_pid.entry(process).or_default();
        sightings.push(Sighting { time, count });
        group.actions.insert(record.action.clone());
        if worth(&record) > worth(&group.example) {
            group.example = record;
        }
    }

    /// The most serious first, then the most frequent.
    pub fn finish(self) -> Vec<Bug> {
        let mut bugs: Vec<Bug> = self.groups.into_values().map(Group::finish).collect();
        bugs.sort_by_key(|bug| Reverse((bug.severity, bug.total)));
        bugs
    }
}

/// Times in UTC sort as text, whatever their precision, once the final Z is gone.
fn instant(time: &str) -> &str {
    time.trim_end_matches('Z')
}

fn worth(record: &Record) -> impl Ord + '_ {
    let stacks = [
        &record.stack,
        &record.freed_at,
        &record.allocated_at,
        &record.holder_at,
    ];
    let known = stacks.iter().filter(|stack| !stack.is_empty()).count();
    let has_holder = record.field("holder").is_object();
    (
        record.severity(),
        known,
        has_holder,
        Reverse(instant(&record.time)),
    )
}

impl Group {
    fn finish(mut self) -> Bug {
        let mut counts = Vec::new();
        for sightings in self.by_program_and_pid.values_mut() {
            sightings.sort_by(|one, other| instant(&one.time).cmp(instant(&other.time)));
            counts.extend(last_counts(sightings.iter().map(|each| each.count)));
        }
        let sightings = self.by_program_and_pid.values().flatten();
        let times = sightings
            .map(|each| &each.time)
            .filter(|time| !time.is_empty());
        let programs = self.by_program_and_pid.keys().map(|(name, _)| name);
        self.actions.remove("");
        Bug {
            id: self.example.id.clone(),
            kind: self.example.kind.clone(),
            severity: self.example.severity(),
            total: counts.iter().copied().fold(0, u64::saturating_add),
            processes: counts.len(),
            programs: programs.filter(|name| !name.is_empty()).cloned().collect(),
            actions: self.actions,
            first_time: times.clone().min_by_key(|time| instant(time)).cloned(),
            last_time: times.max_by_key(|time| instant(time)).cloned(),
            advice: advice::for_kind(&self.example.kind),
            instructions: disassemble(self.example.field("fault")),
            example: self.example,
        }
    }
}
