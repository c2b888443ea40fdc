//! One workload's runs so far, and whether their outputs agree.

use super::results::{self, Allocator, Comparison, Outcome, Run, FLOOR, GLIBC, UNTIMED};
use super::suite::Workload;
use super::transcript::{Digest, OwnLines};

pub struct Lane<'a> {
    pub workload: &'a Workload,
    pub rows: Vec<Allocator>,
    pub preloads_libc: bool,
    pub own_lines: OwnLines,
    runs: Vec<(Run, Option<Digest>)>,
}

impl<'a> Lane<'a> {
    pub fn new(workload: &'a Workload, allocators: &[Allocator]) -> Self {
        let present = allocators
            .iter()
            .filter(|allocator| allocator.absent.is_none());
        let floor = workload.floor.as_ref().map(|_| Allocator {
            name: FLOOR.to_owned(),
            ..Allocator::default()
        });
        let rows = present.cloned().chain(floor).collect();
        Self {
            workload,
            rows,
            preloads_libc: false,
            own_lines: OwnLines::default(),
            runs: Vec::new(),
        }
    }

    pub fn add(&mut self, mut run: Run, output: Option<Digest>) {
        if run.outcome == Outcome::Ok && output == self.expected() {
            run.stderr_tail = String::new();
        }
        self.runs.push((run, output));
    }

    /// Differing output does not count, as glibc's may yet turn out to vary.
    pub fn has_dropped_out(&self, row: &str) -> bool {
        self.runs
            .iter()
            .any(|(run, _)| run.allocator == row && run.outcome != Outcome::Ok)
    }

    pub fn has_differing_output(&self) -> bool {
        self.runs().any(|run| run.outcome == Outcome::OutputDiffers)
    }

    fn glibc_outputs(&self) -> impl Iterator<Item = Digest> + '_ {
        let on_glibc = self.runs.iter().filter(|(run, _)| run.allocator == GLIBC);
        on_glibc.filter_map(|(_, output)| *output)
    }

    fn expected(&self) -> Option<Digest> {
        self.glibc_outputs().next()
    }

    fn comparison(&self) -> Comparison {
        match self.expected() {
            None => Comparison::NotCompared,
            Some(first) if self.glibc_outputs().all(|output| output == first) => {
                Comparison::Compared
            }
            Some(_) => Comparison::Varies,
        }
    }

    /// Those to save, judged by all that is now known of glibc's output.
    pub fn runs(&self) -> impl Iterator<Item = Run> + '_ {
        let expected = self
            .expected()
            .filter(|_| self.comparison() == Comparison::Compared);
        let judged = self.runs.iter().map(move |(run, output)| {
            let mut run = run.clone();
            match output.zip(expected) {
                Some((own, expected)) if own != expected => {
                    run.outcome = Outcome::OutputDiffers;
                    run.detail = match own.bytes == expected.bytes {
                        true => format!("same length, different content ({} bytes)", own.bytes),
                        false => format!("{} bytes, unlike glibc's {}", own.bytes, expected.bytes),
                    };
                }
                _ if run.outcome == Outcome::Ok => run.stderr_tail = String::new(),
                _ => {}
            }
            run
        });
        judged.filter(|run| run.round != UNTIMED || run.outcome != Outcome::Ok)
    }

    pub fn describe(&self) -> results::Workload {
        let workload = self.workload;
        results::Workload {
            name: workload.name.clone(),
            group: workload.group.clone(),
            command: workload
                .command
                .iter()
                .map(|word| word.to_string_lossy().into_owned())
                .collect(),
            has_floor: workload.floor.is_some(),
            preloads_libc: self.preloads_libc,
            output: self.comparison(),
        }
    }
}
