//! The places that allocate. Stacks that look the same once they are named are one site.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::snapshot::Snapshot;
use crate::recording::{StackId, Stacks};
use crate::report::Frame;

/// FNV-1a. Users keep ids, so unlike the standard library's hash it must never change.
#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Id(pub u64);

impl Id {
    pub const START: Self = Self(0xcbf2_9ce4_8422_2325);
    const PRIME: u64 = 0x100_0000_01b3;

    pub fn with(self, bytes: impl AsRef<[u8]>) -> Self {
        let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(Self::PRIME);
        Self(bytes.as_ref().iter().chain(&[0]).fold(self.0, step))
    }
}

pub struct Site {
    /// The same in every run of one build.
    pub id: Id,
    pub function: String,
    pub frames: Vec<Frame>,
}

#[derive(Default)]
pub struct Sites {
    ids: HashMap<StackId, Id>,
    sites: HashMap<Id, Site>,
}

impl Sites {
    pub fn new<'a>(snapshots: impl IntoIterator<Item = &'a Snapshot>, stacks: &mut Stacks) -> Self {
        let mut all = Self::default();
        for stack in stacks_of(snapshots) {
            let (function, frames) = (stacks.function(stack).to_owned(), stacks.frames(stack));
            let outermost = frames.iter().filter(|frame| !frame.inlined);
            let id = outermost.fold(Id::START.with(&function), with_frame);
            all.ids.insert(stack, id);
            all.sites.entry(id).or_insert(Site {
                id,
                function,
                frames,
            });
        }
        all
    }

    pub fn get(&self, stack: Option<StackId>) -> Option<&Site> {
        stack.map(|stack| &self.sites[&self.ids[&stack]])
    }
}

pub fn stacks_of<'a>(snapshots: impl IntoIterator<Item = &'a Snapshot>) -> BTreeSet<StackId> {
    let mut stacks = BTreeSet::new();
    for snapshot in snapshots {
        stacks.extend(snapshot.blocks.iter().filter_map(|each| each.block.stack));
    }
    stacks
}

/// Code that belongs to no module has no address that lasts, so all of it counts as one place.
fn with_frame(id: Id, frame: &Frame) -> Id {
    let Some(module) = &frame.module else {
        return id.with("");
    };
    let name = || Path::new(module).file_name()?.to_str();
    id.with(frame.build_id.as_deref().or_else(name).unwrap_or_default())
        .with(frame.offset.unwrap_or_default().to_le_bytes())
}
