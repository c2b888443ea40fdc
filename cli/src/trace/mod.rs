//! Recorded calls, filtered, as lines of text or JSON.

mod filter;
mod json;
mod listing;
mod signature;
mod text;

pub use filter::Filter;
pub use listing::{list, Format};
