//! The files that `moat monitor` writes.

mod charts;
mod folder;
mod recording;
mod summary;
mod table;

pub use folder::Folder;
pub use recording::Recording;
pub use summary::{Ending, Subject, Summary};

/// Of `samples.csv` and `summary.json`. Adding a column or a field does not change it.
const VERSION: u32 = 1;
