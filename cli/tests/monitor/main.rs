//! `moat monitor`, as a user runs it. No test depends on how fast the machine is.

mod attach;
mod command;
mod files;
mod support;
mod tree;
