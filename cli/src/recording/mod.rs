//! Recordings, as docs/recordings.md describes them.
//!
//! [`run`] makes them, a [`Reader`] gives their records one by one, and [`Stacks`] keeps and names
//! the stacks that those refer to.

// Until every command that reads recordings is there.
#![allow(dead_code, unused_imports)]

#[cfg(test)]
pub mod encode;
mod fields;
mod framing;
mod reader;
mod record;
mod run;
mod stacks;
#[cfg(test)]
mod tests;

pub use framing::join;
pub use reader::Reader;
pub use record::{Block, Call, Content, End, Process, Reach, Record, Scope, UNIT_WEIGHT};
pub use run::{run, Recorded};
pub use stacks::{StackId, Stacks};
