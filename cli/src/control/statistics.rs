//! The program's own counts, with the sums and shares that follow from them. As JSON, this is the
//! output of `--format json`.

use serde::{Deserialize, Serialize};

/// Changes only when a field goes away or changes its meaning.
const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
pub struct Statistics {
    #[serde(skip_deserializing)]
    version: u32,
    #[serde(skip_deserializing)]
    pub pid: u32,
    pub program: String,
    pub metadata_bytes: u64,
    #[serde(skip_deserializing)]
    pub sum: Usage,
    pub heaps: Vec<Heap>,
    pub violations: Vec<Violations>,
}

#[derive(Deserialize, Serialize)]
pub struct Heap {
    /// 0 for the default heap. Names need not differ, but ids do.
    pub id: u64,
    pub name: String,
    #[serde(skip_deserializing)]
    pub sum: Usage,
    pub classes: Vec<Class>,
    pub large: Usage,
    pub free: Usage,
}

#[derive(Deserialize, Serialize)]
pub struct Class {
    pub slot_size: u64,
    #[serde(flatten)]
    pub usage: Usage,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Usage {
    pub blocks: u64,
    pub used_bytes: u64,
    pub held_slots: u64,
    pub waiting_slots: u64,
    pub total_bytes: u64,
    pub resident_bytes: u64,
    #[serde(skip_deserializing)]
    pub fragmentation: f64,
    /// Kept for each row, so that untouched blocks in one cannot hide the waste of another.
    #[serde(skip)]
    wasted_bytes: u64,
}

#[derive(Deserialize, Serialize)]
pub struct Violations {
    pub kind: String,
    pub action: String,
    pub count: u64,
}

impl Statistics {
    /// Fills in what the program does not send.
    pub fn completed(mut self, pid: u32) -> Self {
        self.version = VERSION;
        self.pid = pid;
        for heap in &mut self.heaps {
            let classes = heap.classes.iter_mut().map(|class| &mut class.usage);
            for row in classes.chain([&mut heap.large, &mut heap.free]) {
                row.set_waste(row.resident_bytes.saturating_sub(row.used_bytes));
                heap.sum.add(row);
            }
            self.sum.add(&heap.sum);
        }
        self
    }
}

impl Heap {
    /// Each with its name: a slot size, `large` or `free`.
    pub fn rows(&self) -> impl Iterator<Item = (String, &Usage)> {
        let classes = self.classes.iter();
        let classes = classes.map(|class| (class.slot_size.to_string(), &class.usage));
        classes.chain([("large".into(), &self.large), ("free".into(), &self.free)])
    }
}

impl Usage {
    fn set_waste(&mut self, bytes: u64) {
        self.wasted_bytes = bytes;
        let share = bytes as f64 / self.resident_bytes.max(1) as f64;
        self.fragmentation = (share * 1e4).round() / 1e4;
    }

    fn add(&mut self, other: &Self) {
        for (sum, part) in [
            (&mut self.blocks, other.blocks),
            (&mut self.used_bytes, other.used_bytes),
            (&mut self.held_slots, other.held_slots),
            (&mut self.waiting_slots, other.waiting_slots),
            (&mut self.total_bytes, other.total_bytes),
            (&mut self.resident_bytes, other.resident_bytes),
        ] {
            *sum = sum.saturating_add(part);
        }
        self.set_waste(self.wasted_bytes.saturating_add(other.wasted_bytes));
    }
}
