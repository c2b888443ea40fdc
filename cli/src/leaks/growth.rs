//! What changed between two snapshots.
//!
//! A sample stands for blocks that have no stack, and those are counted by size as well. So the
//! sites and the sizes are two views of the same memory, and do not add up.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::sites::{Id, Site, Sites};
use super::snapshot::Snapshot;
use super::totals::{reachable_in, Amount};
use crate::recording::{Reach, UNIT_WEIGHT};

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Site(&'a Site),
    /// Of blocks without a stack.
    Size(u64),
}

impl<'a> Origin<'a> {
    pub fn site(self) -> Option<&'a Site> {
        match self {
            Self::Site(site) => Some(site),
            Self::Size(_) => None,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Change {
    pub before: Amount,
    pub after: Amount,
    /// How many samples, in both snapshots, the figures rest on. 0 if they are exact.
    pub samples: u64,
}

impl Change {
    pub fn bytes(&self) -> i128 {
        i128::from(self.after.bytes) - i128::from(self.before.bytes)
    }

    pub fn blocks(&self) -> i128 {
        i128::from(self.after.blocks) - i128::from(self.before.blocks)
    }

    fn side(&mut self, is_new: bool) -> &mut Amount {
        if is_new {
            &mut self.after
        } else {
            &mut self.before
        }
    }
}

/// Each list has what grew most first, and then what holds most.
pub struct Growth<'a> {
    pub old: &'a Snapshot,
    pub new: &'a Snapshot,
    pub total: Change,
    pub sites: Vec<(Origin<'a>, Change)>,
    pub sizes: Vec<(Origin<'a>, Change)>,
}

impl<'a> Growth<'a> {
    pub fn new(old: &'a Snapshot, new: &'a Snapshot, sites: &'a Sites) -> Self {
        let mut total = Change::default();
        let mut by_site = BTreeMap::<Id, (&Site, Change)>::new();
        let mut by_size = BTreeMap::<u64, Change>::new();
        for (snapshot, is_new) in [(old, false), (new, true)] {
            let mut add_size = |size, count| {
                let change = by_size.entry(size).or_default();
                change.side(is_new).add(Amount::of(count, size));
            };
            total.side(is_new).add(reachable_in(snapshot));
            for block in snapshot.blocks.iter().map(|each| &each.block) {
                if block.reach != Reach::Reachable {
                    total.side(is_new).add(Amount::of(1, block.size));
                }
                // A stack without a weight says nothing about how many more there are.
                match sites.get(block.stack).filter(|_| block.weight != 0) {
                    Some(site) => {
                        let (_, change) =
                            by_site.entry(site.id).or_insert((site, Change::default()));
                        change
                            .side(is_new)
                            .add(Amount::of(block.weight, block.size));
                        change.samples += u64::from(block.weight != UNIT_WEIGHT);
                    }
                    None => add_size(block.size, 1),
                }
            }
            for (&size, &count) in &snapshot.sizes {
                add_size(size, count);
            }
        }
        let sites = by_site.into_values().map(|(site, mut change)| {
            (change.before, change.after) = (change.before.unweighted(), change.after.unweighted());
            (Origin::Site(site), change)
        });
        let sizes = by_size
            .into_iter()
            .map(|(size, change)| (Origin::Size(size), change));
        Self {
            old,
            new,
            total,
            sites: ranked(sites.collect()),
            sizes: ranked(sizes.collect()),
        }
    }
}

fn ranked(mut changes: Vec<(Origin, Change)>) -> Vec<(Origin, Change)> {
    changes.sort_by_key(|(_, change)| Reverse((change.bytes().max(0), change.after.bytes)));
    changes
}
