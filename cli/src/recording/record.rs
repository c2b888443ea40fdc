//! What a recording says. Addresses are absolute here, and 0 is NULL.

use super::StackId;

/// The weight of a block or call that stands for itself alone.
pub const UNIT_WEIGHT: u64 = 256;

/// Images and stacks go into `Stacks`, and the thread into each call.
#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    /// What follows is about this process.
    Process(Process),
    /// The name of the heap of the blocks that follow; empty for the default heap.
    Heap(String),
    Block(Block),
    /// Reachable blocks without a stack.
    Sizes {
        size: u64,
        count: u64,
    },
    Call(Call),
    /// Why the data is not whole.
    Warning(String),
    End(End),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub content: Content,
    pub pid: u64,
    pub parent: u64,
    /// Since 1970.
    pub nanoseconds: u64,
    pub program: String,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Snapshot,
    Trace,
    Profile,
    Unknown,
}

/// What a snapshot holds. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Scope {
    Leaks = 0,
    Stacks = 1,
    Blocks = 2,
}

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Reach {
    Direct,
    Cycle,
    Indirect,
    Reachable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    pub address: u64,
    pub size: u64,
    pub reach: Reach,
    pub stack: Option<StackId>,
    pub argument: u64,
    pub order: u64,
    pub weight: u64,
    pub holder: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub thread: u64,
    pub stack: Option<StackId>,
    /// Since the process's record.
    pub microseconds: u64,
    pub passed: u64,
    pub result: u64,
    pub size: u64,
    pub argument: u64,
    pub weight: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct End {
    pub reachable_blocks: u64,
    pub reachable_bytes: u64,
    pub paused_microseconds: u64,
}
