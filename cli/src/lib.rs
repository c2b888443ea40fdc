//! The `moat` command. A module uses only those listed above it:
//!
//! - `message`: failures, exit statuses and one-line warnings
//! - `options`: the library's option table, and the text of `MOAT_OPTIONS`
//! - `program`: whether Moat can be preloaded into an executable
//! - `launch`: finding the library and the program, and becoming that program
//! - `symbols`: debug files by build id, and the source lines in them
//! - `report`: reading, grouping and showing saved reports
//! - `watch`: starting a process tree and sampling what it uses
//! - `chart`: SVG charts
//! - `monitor`: the files that `moat monitor` writes
//! - `bench`: suites, races, their statistics and their pages
//! - `commands`: one module for each subcommand

mod bench;
mod chart;
mod commands;
mod launch;
mod message;
mod monitor;
mod options;
mod program;
mod report;
mod symbols;
mod watch;

use clap::Parser;

/// Run unmodified programs on Moat, a hardened malloc for Linux
#[derive(Parser)]
#[command(name = "moat", version)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
}

/// Does what the process's arguments ask, and returns the exit status.
pub fn main() -> u8 {
    match Arguments::parse().command.execute() {
        Ok(status) => status,
        Err(failure) => {
            message::say(&failure.message);
            failure.status as u8
        }
    }
}
