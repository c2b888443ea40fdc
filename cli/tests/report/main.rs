//! `moat report`, tried as a user would: on a kept sample, and on what the built library writes.

mod input;
mod library;
mod output;
#[allow(dead_code)] // Some of it serves only the tests of `moat run`.
#[path = "../run/support.rs"]
mod support;
mod symbols;

use std::process::Command;

use serde_json::Value;
use support::{Finish, Site};

/// Every later version of the command must read this file.
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/report/version_1.jsonl");
const BUGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/report/bugs.c");

impl Site {
    fn report(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(self.path("bin/moat"));
        command.arg("report").args(arguments);
        command
    }

    #[track_caller]
    fn summary(&self, arguments: &[&str]) -> Value {
        let mut command = self.report(&["--format", "json"]);
        serde_json::from_str(&command.args(arguments).outcome().quiet()).unwrap()
    }

    /// Compiles bugs.c into a stripped `name`, and its debug information into `name`.debug.
    fn stripped(&self, name: &str, flags: &[&str]) {
        let common = [BUGS, "-g", "-O1", "-fno-builtin", "-U_FORTIFY_SOURCE", "-w"];
        let output = ["-Wl,--build-id", "-o", name, "-ldl"];
        self.tool("cc", &[&common, &output[..], flags].concat());
        self.tool(
            "objcopy",
            &["--only-keep-debug", name, &format!("{name}.debug")],
        );
        self.tool("strip", &[name]);
    }
}

/// The number of the line of bugs.c that ends with this comment.
fn line_of(comment: &str) -> usize {
    let mut lines = include_str!("bugs.c").lines();
    1 + lines
        .position(|line| line.ends_with(&format!("// {comment}")))
        .unwrap()
}
