//! Whether Moat serves a running process, found without that process's help.

mod beacon;
mod mappings;
mod verdict;

pub use verdict::{examine, Protection, Verdict};
