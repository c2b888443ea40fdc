//! Where the memory goes: calls add up to amounts for each stack, which become a table, JSON, a
//! flame graph or a pprof file.

mod amount;
mod flame;
mod json;
mod ledger;
mod lines;
mod pprof;
mod protobuf;
mod summary;
mod table;
#[cfg(test)]
mod tests;

pub use amount::Measure;
pub use flame::flame_graph;
pub use json::json;
pub use lines::Grouping;
pub use pprof::pprof;
pub use summary::Summary;
pub use table::table;
