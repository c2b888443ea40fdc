//! What one process held at one moment.

use std::collections::BTreeMap;
use std::io::Read;

use crate::message::{escape_controls, Failure};
use crate::recording::{Block, Content, End, Process, Reader, Record, Stacks};

pub struct Snapshot {
    pub process: Process,
    pub blocks: Vec<HeapBlock>,
    /// The first is the default heap's, which is empty.
    pub heaps: Vec<String>,
    /// How many reachable blocks of each size are not in `blocks`.
    pub sizes: BTreeMap<u64, u64>,
    pub warnings: Vec<String>,
    pub end: Option<End>,
}

pub struct HeapBlock {
    pub block: Block,
    /// An index into `heaps`.
    pub heap: usize,
}

impl Snapshot {
    /// Traces and profiles are passed over.
    pub fn read_all(
        mut reader: Reader<impl Read>,
        stacks: &mut Stacks,
    ) -> Result<Vec<Self>, Failure> {
        let mut snapshots = Vec::new();
        while let Some(record) = reader.next(stacks)? {
            match (record, snapshots.last_mut()) {
                (Record::Process(process), _) => snapshots.push(Self::new(process)),
                (record, Some(snapshot)) => snapshot.add(record),
                (_, None) => {}
            }
        }
        snapshots.retain(|snapshot| snapshot.process.content == Content::Snapshot);
        Ok(snapshots)
    }

    fn new(process: Process) -> Self {
        Self {
            process,
            blocks: Vec::new(),
            heaps: vec![String::new()],
            sizes: BTreeMap::new(),
            warnings: Vec::new(),
            end: None,
        }
    }

    fn add(&mut self, record: Record) {
        match record {
            Record::Heap(name) => self.heaps.push(name),
            Record::Block(block) => {
                let heap = self.heaps.len() - 1;
                self.blocks.push(HeapBlock { block, heap });
            }
            Record::Sizes { size, count } => {
                let sum = self.sizes.entry(size).or_default();
                *sum = sum.saturating_add(count);
            }
            Record::Warning(text) => self.warnings.push(text),
            Record::End(end) => self.end = Some(end),
            Record::Process(_) | Record::Call(_) => {}
        }
    }

    /// Such as "server (process 4021)".
    pub fn name(&self) -> String {
        let program = escape_controls(&self.process.program);
        format!("{program} (process {})", self.process.pid)
    }

    /// Why it cannot show that nothing else leaked.
    pub fn problem(&self) -> Option<String> {
        let extent = match self.blocks.len() {
            0 => "no listing",
            _ => "only a part of its listing",
        };
        let cause = match (self.warnings.join("; "), self.end) {
            (warnings, _) if !warnings.is_empty() => warnings,
            (_, None) => "it was killed, or had not finished, or the file is cut short".into(),
            (_, Some(_)) => return None,
        };
        Some(format!("{} gave {extent}: {cause}", self.name()))
    }
}
