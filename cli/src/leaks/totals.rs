//! Counts of blocks and bytes, and the sentences that sum a listing up.

use std::collections::BTreeSet;
use std::fmt;

use super::snapshot::Snapshot;
use crate::recording::{Reach, UNIT_WEIGHT};

/// Sums saturate, since a file may claim any size.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    pub blocks: u64,
    pub bytes: u64,
}

impl Amount {
    pub fn of(blocks: u64, size: u64) -> Self {
        let bytes = blocks.saturating_mul(size);
        Self { blocks, bytes }
    }

    pub fn add(&mut self, other: Self) {
        self.blocks = self.blocks.saturating_add(other.blocks);
        self.bytes = self.bytes.saturating_add(other.bytes);
    }

    /// Of a sum of weights, which are in parts of a block.
    pub fn unweighted(self) -> Self {
        let whole = |parts: u64| parts.saturating_add(UNIT_WEIGHT / 2) / UNIT_WEIGHT;
        Self {
            blocks: whole(self.blocks),
            bytes: whole(self.bytes),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (bytes, blocks) = (Count(self.bytes, "byte"), Count(self.blocks, "block"));
        write!(formatter, "{bytes} in {blocks}")
    }
}

pub struct Count(pub u64, pub &'static str);

impl fmt::Display for Count {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let plural = if self.0 == 1 { "" } else { "s" };
        write!(formatter, "{} {}{plural}", self.0, self.1)
    }
}

#[derive(Default)]
pub struct Totals {
    direct: Amount,
    cycles: Amount,
    indirect: Amount,
    reachable: Amount,
    pub without_stack: u64,
    whole: u64,
    pub not_whole: u64,
    leaking: BTreeSet<u64>,
    processes: BTreeSet<u64>,
}

impl Totals {
    pub fn add(&mut self, snapshot: &Snapshot) {
        for block in snapshot.blocks.iter().map(|each| &each.block) {
            let sum = match block.reach {
                Reach::Direct => &mut self.direct,
                Reach::Cycle => &mut self.cycles,
                Reach::Indirect => &mut self.indirect,
                Reach::Reachable => continue,
            };
            sum.add(Amount::of(1, block.size));
            self.without_stack += u64::from(block.stack.is_none());
            self.leaking.insert(snapshot.process.pid);
        }
        self.reachable.add(reachable_in(snapshot));
        self.processes.insert(snapshot.process.pid);
        match snapshot.problem() {
            None => self.whole += 1,
            Some(_) => self.not_whole += 1,
        }
    }

    pub fn leaked(&self) -> Amount {
        let mut sum = self.direct;
        sum.add(self.cycles);
        sum.add(self.indirect);
        sum
    }

    pub fn lines(&self) -> Vec<String> {
        let (leaked, processes) = (self.leaked(), self.processes.len());
        let mut lines = match (leaked.blocks, self.whole, self.not_whole, processes) {
            // "No leaks" would read as good news.
            (0, 0, ..) => return Vec::new(),
            (0, whole, 1.., _) => vec![format!("No leaks in {}.", Count(whole, "whole listing"))],
            (0, .., 1) => vec!["No leaks.".to_owned()],
            (0, ..) => vec![format!("No leaks in {processes} processes.")],
            (.., 1) => vec![format!("Leaked: {leaked}.")],
            _ => vec![format!(
                "Leaked: {leaked}, in {} of {processes} processes.",
                self.leaking.len()
            )],
        };
        let parts = [
            ("direct", self.direct),
            ("in cycles", self.cycles),
            ("indirect", self.indirect),
        ];
        let parts = parts.iter().filter(|(_, amount)| amount.blocks != 0);
        lines.extend(parts.map(|(name, amount)| format!("  {name}: {amount}")));
        if self.whole != 0 {
            lines.push(format!("Still reachable: {}.", self.reachable));
        }
        lines
    }
}

pub fn reachable_in(snapshot: &Snapshot) -> Amount {
    let end = snapshot.end.unwrap_or_default();
    Amount {
        blocks: end.reachable_blocks,
        bytes: end.reachable_bytes,
    }
}
