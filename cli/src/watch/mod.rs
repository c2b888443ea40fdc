//! Starting a process tree, and sampling what it uses.
//!
//! [`Watch::start`] runs a command under a keeper, which is `moat` itself, so it works only in
//! that executable and not in a unit test. [`Watch::attach`] watches a process that already runs.
//!
//! Call [`Watch::wait`] until [`Event::Ended`], then [`Watch::outcome`]. For a time-out, check
//! [`Watch::elapsed`] at each event and call [`Watch::kill`], which also clears away orphans.

mod census;
mod interrupt;
mod keeper;
mod network;
mod pace;
mod process;
mod procfs;
mod protocol;
mod sample;
mod session;
mod subject;
#[cfg(test)]
mod tests;
mod tree;

pub use interrupt::{interrupted, Interrupt};
pub use keeper::keep;
pub use pace::Pace;
pub use sample::{Counters, Sample};
pub use session::{Event, Outcome, Watch};
pub use subject::Launch;
