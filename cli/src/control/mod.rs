//! Talking to a program that has `control=on`, and showing its statistics.

mod chart;
mod client;
mod prometheus;
mod socket;
mod statistics;
#[cfg(test)]
mod tests;

pub use chart::chart;
pub use client::{snapshot, Client, Request};
pub use prometheus::prometheus;
pub use statistics::Statistics;
