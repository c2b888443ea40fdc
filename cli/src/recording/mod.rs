//! Recordings, as docs/recordings.md describes them.
//!
//! [`run`] makes them, a [`Reader`] gives their records one by one, and [`Stacks`] keeps and names
//! the stacks that those refer to. A [`Source`] is the arguments that choose between a new
//! recording of calls and saved ones, and a [`Playback`] gives the calls of either.

#[cfg(test)]
pub mod encode;
mod fields;
mod folder;
mod framing;
mod output;
mod playback;
mod reader;
mod record;
mod run;
mod source;
mod stacks;
#[cfg(test)]
mod tests;

pub use framing::join;
pub use output::Output;
pub use playback::{Event, Playback};
pub use reader::Reader;
pub use record::{Block, Call, Content, End, Process, Reach, Record, Scope, UNIT_WEIGHT};
pub use run::{run, Recorded};
pub use source::Source;
pub use stacks::{mentions, StackId, Stacks};
