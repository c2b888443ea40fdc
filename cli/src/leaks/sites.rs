//! The places that allocate. Stacks that differ only inside the C and C++ runtimes are one site.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::ffi::OsStrExt;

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
            let id = id_of(stack, stacks);
            all.ids.insert(stack, id);
            all.sites.entry(id).or_insert_with(|| Site {
                id,
                function: stacks.function(stack).to_owned(),
                frames: stacks.frames(stack),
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

fn id_of(stack: StackId, stacks: &Stacks) -> Id {
    let mut images = stacks.addresses(stack).map(|(image, _)| image);
    let has_own = images.any(|image| !image.is_some_and(|image| image.is_runtime));
    let start = Id::START.with(stacks.function(stack));
    stacks
        .addresses(stack)
        .fold(start, |id, (image, offset)| match image {
            // Code that belongs to no image has no address that lasts, so it counts as one place.
            None => id.with(""),
            Some(image) if image.is_runtime && has_own => id,
            Some(image) if image.build_id.is_empty() => {
                let name = image.path.file_name().unwrap_or_default();
                id.with(name.as_bytes()).with(offset.to_le_bytes())
            }
            Some(image) => id.with(&image.build_id).with(offset.to_le_bytes()),
        })
}
