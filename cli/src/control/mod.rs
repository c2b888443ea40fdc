//! Talking to a program that has `control=on`, and showing its statistics.

mod client;
mod socket;

pub use client::snapshot;
