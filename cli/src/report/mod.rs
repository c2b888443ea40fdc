//! Saved reports: lines become records, records become bugs, and bugs become text or JSON.

mod advice;
mod count;
mod disassemble;
mod frame;
mod group;
mod lines;
mod reader;
mod record;
mod summary;
mod text;

pub use frame::Frame;
pub use group::Grouper;
pub use reader::{read, Finding};
pub use summary::{json, Skipped, Summary};
pub use text::text;
