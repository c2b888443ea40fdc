//! The entries of a snapshot's listing, in the order in which they are shown.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::sites::{Id, Site, Sites};
use super::snapshot::{HeapBlock, Snapshot};
use super::totals::Amount;
use crate::recording::{Block, Reach};

/// One block, or several of the same reach and heap from one site; without a site, of one size.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub reach: Reach,
    pub site: Option<&'a Site>,
    pub heap: &'a str,
    pub amount: Amount,
    /// The first that was allocated. None where the snapshot has only a count.
    pub block: Option<&'a Block>,
    /// That of the first block.
    pub size: u64,
}

impl Entry<'_> {
    /// The same for one leak across runs.
    pub fn id(&self) -> Id {
        let by_size = || Id::START.with(self.size.to_le_bytes());
        let origin = self.site.map_or_else(by_size, |site| site.id);
        origin.with(reach_name(self.reach))
    }
}

pub fn reach_name(reach: Reach) -> &'static str {
    match reach {
        Reach::Direct => "direct",
        Reach::Cycle => "cycle",
        Reach::Indirect => "indirect",
        Reach::Reachable => "reachable",
    }
}

/// Leaks first. Blocks without a stack have no known order, and come before the others.
pub fn sort(snapshot: &mut Snapshot) {
    snapshot
        .blocks
        .sort_unstable_by_key(|HeapBlock { block, .. }| {
            (block.reach == Reach::Reachable, block.order, block.address)
        });
}

pub fn singly<'a>(snapshot: &'a Snapshot, sites: &'a Sites) -> impl Iterator<Item = Entry<'a>> {
    let blocks = snapshot.blocks.iter().map(|each| Entry {
        reach: each.block.reach,
        site: sites.get(each.block.stack),
        heap: &snapshot.heaps[each.heap],
        amount: Amount::of(1, each.block.size),
        block: Some(&each.block),
        size: each.block.size,
    });
    blocks.chain(snapshot.sizes.iter().map(|(&size, &count)| Entry {
        reach: Reach::Reachable,
        site: None,
        heap: "",
        amount: Amount::of(count, size),
        block: None,
        size,
    }))
}

/// Direct leaks, cycles, indirect leaks and reachable blocks; of each, the most bytes first.
pub fn grouped<'a>(snapshot: &'a Snapshot, sites: &'a Sites) -> Vec<Entry<'a>> {
    let mut groups = BTreeMap::<_, Entry>::new();
    for entry in singly(snapshot, sites) {
        let group = groups.entry((entry.id(), entry.heap));
        group
            .and_modify(|group| group.amount.add(entry.amount))
            .or_insert(entry);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|group| {
        let order = group.block.map(|block| block.order);
        (group.reach, Reverse(group.amount.bytes), order)
    });
    groups
}
