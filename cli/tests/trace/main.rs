//! `moat trace`, tried as a user would: on a kept sample, and on what the built library records.

mod filters;
mod input;
mod recording;
#[allow(dead_code)] // Some of it serves only the tests of `moat run`.
#[path = "../run/support.rs"]
mod support;

use std::process::Command;

use serde_json::Value;
use support::{Finish, Site};

/// Every later version of the command must read this file. It is of `calls kinds` and
/// `calls family`, whose program and debug information are gone.
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/trace/version_1.moat");

impl Site {
    /// With calls.c compiled into `calls`.
    fn with_calls() -> Self {
        let site = Self::new();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/trace/calls.c");
        let flags = ["-g", "-fno-builtin", "-w", "-pthread", "-Wl,--build-id"];
        site.tool("cc", &[&flags[..], &[source, "-o", "calls"]].concat());
        site
    }

    fn trace(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(self.path("bin/moat"));
        command.arg("trace").args(arguments);
        command
    }

    #[track_caller]
    fn calls(&self, arguments: &[&str]) -> Vec<Value> {
        let mut command = self.trace(&["--format", "json"]);
        objects(&command.args(arguments).outcome().quiet())
    }
}

fn objects(lines: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap();
    lines.lines().map(parse).collect()
}

/// Such as "malloc 100, free".
fn outline(calls: &[Value]) -> String {
    let words = calls.iter().map(|call| {
        let function = call["function"].as_str().unwrap();
        match call["size"].as_u64() {
            Some(size) if size > 1 << 60 => format!("{function} huge"),
            Some(size) => format!("{function} {size}"),
            None => function.to_owned(),
        }
    });
    Vec::from_iter(words).join(", ")
}

/// The number of the line of calls.c that ends with this comment.
fn line_of(comment: &str) -> usize {
    let mut lines = include_str!("calls.c").lines();
    let is_it = |line: &str| line.ends_with(&format!("// {comment}"));
    1 + lines.position(is_it).unwrap()
}
