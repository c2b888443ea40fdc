//! `moat leaks`, tried as a user would: on programs that leak in known ways, and on kept samples.

mod command;
mod files;
mod running;
#[allow(dead_code)] // Some of it serves only the tests of `moat run`.
#[path = "../run/support.rs"]
mod support;
mod suppressions;
mod valgrind;

use std::process::Command;

use serde_json::Value;
use support::{Finish, Outcome, Site};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/leaks");
const LEAKED: Option<i32> = Some(23);

impl Site {
    /// With cases.c as ./cases.
    fn with_cases() -> Self {
        let site = Self::new();
        site.compile("cc", "cases.c", "cases", "-O0");
        site
    }

    fn compile(&self, compiler: &str, source: &str, name: &str, level: &str) {
        let source = format!("{FOLDER}/{source}");
        let flags = ["-g", "-fno-builtin", "-pthread", "-Wl,--build-id", "-ldl"];
        self.tool(
            compiler,
            &[&[&source, level, "-o", name], &flags[..]].concat(),
        );
    }

    /// The arguments are separated by blanks.
    fn moat(&self, arguments: &str) -> Command {
        let mut command = self.command(self.path("bin/moat"));
        command.args(arguments.split_whitespace());
        command
    }

    fn leaks(&self, arguments: &str) -> Outcome {
        self.moat(&format!("leaks {arguments}")).outcome()
    }

    /// The objects that `moat leaks --format json` writes.
    fn listed(&self, arguments: &str) -> (Vec<Value>, Outcome) {
        let outcome = self.leaks(&format!("--format json --output listing {arguments}"));
        (objects(&self.read("listing")), outcome)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}

fn objects(lines: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap();
    lines.lines().map(parse).collect()
}

/// One field of each object.
fn column(objects: &[Value], field: &str) -> Value {
    objects.iter().map(|object| object[field].clone()).collect()
}

/// The number of the line of cases.c that ends with this comment.
fn line_of(comment: &str) -> usize {
    let ending = format!("// {comment}");
    let mut lines = include_str!("cases.c").lines();
    1 + lines.position(|line| line.ends_with(&ending)).unwrap()
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "no {words:?} in:\n{text}");
}
