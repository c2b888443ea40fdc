//! Leaks and growth: snapshots become a listing or a comparison, and those become text or JSON.

mod call;
mod choices;
mod command;
mod growth;
mod growth_text;
mod json;
mod listing;
mod output;
mod sites;
mod snapshot;
mod suppressions;
#[cfg(test)]
mod tests;
mod text;
mod totals;
mod viewer;

pub use choices::Choices;
pub use command::list_command;
pub use output::{Output, Standard};
pub use viewer::Viewer;
