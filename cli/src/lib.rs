//! The `moat` command. A module uses only those listed above it:
//!
//! - `message`: failures, exit statuses and one-line warnings
//! - `options`: the library's option table, the text of `MOAT_OPTIONS`, and the config file
//! - `program`: whether Moat can be preloaded into an executable
//! - `launch`: finding the library and the program, and becoming that program
//! - `status`: whether Moat serves a running process
//! - `symbols`: debug files by build id, and the source lines in them
//! - `report`: reading, grouping and showing saved reports
//! - `recording`: reading recordings, naming their stacks, and running a command that makes them
//! - `control`: talking to a program that has `control=on`, and showing its statistics
//! - `leaks`: listing the leaks in a snapshot, and the growth between two
//! - `trace`: printing and filtering recorded calls
//! - `profile`: tables, flame graphs and pprof files of sampled calls
//! - `watch`: starting a process tree and sampling what it uses
//! - `chart`: SVG charts
//! - `monitor`: the files that `moat monitor` writes
//! - `bench`: suites, races, their statistics and their pages
//! - `compile`: the command line of clang, with the checks
//! - `sandbox`: bindings that let C++ call a C library in a sandbox
//! - `manual`: man pages and shell completions
//! - `commands`: one module for each subcommand

mod bench;
mod chart;
mod commands;
mod compile;
mod control;
mod launch;
mod leaks;
mod manual;
mod message;
mod monitor;
mod options;
mod profile;
mod program;
mod recording;
mod report;
mod sandbox;
mod status;
mod symbols;
mod trace;
mod watch;

use clap::Parser;

/// Does what the process's arguments ask, and returns the exit status.
pub fn main() -> u8 {
    match commands::Arguments::parse().command.execute() {
        Ok(status) => status,
        Err(failure) => {
            message::say(&failure.message);
            failure.status as u8
        }
    }
}
