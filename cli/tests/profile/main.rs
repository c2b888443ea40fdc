//! `moat profile`, tried as a user would: on a kept sample, and on what the built library records.

mod figures;
mod formats;
#[allow(dead_code)] // Some of it serves only the tests of `moat run`.
#[path = "../run/support.rs"]
mod support;

use std::process::Command;

use serde_json::Value;
use support::{Finish, Site};

/// Every later version of the command must read this file. It is of `workload mix 1`, cut down to
/// its first calls, and its program and debug information are gone.
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/profile/version_1.moat");
const MIB: u64 = 1 << 20;

impl Site {
    /// With workload.c compiled into `workload`.
    fn with_workload() -> Self {
        let site = Self::new();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/profile/workload.c");
        site.compile(source, "workload");
        site
    }

    fn compile(&self, source: &str, name: &str) {
        let flags = ["-g", "-fno-builtin", "-w", "-Wl,--build-id"];
        self.tool("cc", &[&flags[..], &[source, "-o", name]].concat());
    }

    fn profile(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(self.path("bin/moat"));
        command.arg("profile").args(arguments);
        command
    }

    #[track_caller]
    fn summary(&self, arguments: &[&str]) -> Value {
        let mut command = self.profile(&["--format", "json"]);
        serde_json::from_str(&command.args(arguments).outcome().quiet()).unwrap()
    }
}

/// The number of the line of workload.c that ends with this comment.
fn line_of(comment: &str) -> usize {
    let mut lines = include_str!("workload.c").lines();
    let is_it = |line: &str| line.ends_with(&format!("// {comment}"));
    1 + lines.position(is_it).unwrap()
}
