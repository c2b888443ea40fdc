//! Tests of `moat bench`. None depends on how long anything takes.

mod input;
mod leftovers;
mod outcomes;
mod pages;
mod race;
mod saved;
// These tests need only a part of it.
#[allow(dead_code)]
#[path = "../run/support.rs"]
mod support;

use std::fs;
use std::process::Command;

use serde_json::Value;
use support::{Finish, Outcome, Site};

const SAMPLE: &str = include_str!("version_1.json");
const ALLOCATOR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bench/allocator.c");
const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bench/program.c");
/// The keeper is the script's parent, and moat the keeper's.
const FIND_MOAT: &str = "moat=$(cut -d ' ' -f 4 /proc/$PPID/stat)";

impl Site {
    /// `arguments` are separated by spaces.
    fn bench(&self, arguments: &str) -> Command {
        let mut command = self.command(self.path("bin/moat"));
        command.arg("bench").args(arguments.split_whitespace());
        command
    }

    /// Races a shell script on glibc and Moat.
    fn race_script(&self, arguments: &str, script: &str) -> (Outcome, Value) {
        let mut command = self.bench(&format!("-a moat --json out.json {arguments} -- sh -c"));
        (command.arg(script).outcome(), self.json("out.json"))
    }

    fn race_suite(&self, arguments: &str, tables: &str) -> (Outcome, Value) {
        self.put("suite.toml", &format!("version = 1\n{tables}"));
        let arguments = format!("--suite suite.toml --json out.json {arguments}");
        (self.bench(&arguments).outcome(), self.json("out.json"))
    }

    fn put(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    #[track_caller]
    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The first entry for an allocator, among runs or summaries.
#[track_caller]
fn of<'a>(entries: &'a Value, allocator: &str) -> &'a Value {
    let found = list(entries)
        .iter()
        .find(|entry| entry["allocator"] == allocator);
    found.unwrap_or_else(|| panic!("no {allocator} in {entries}"))
}

fn outcome<'a>(saved: &'a Value, allocator: &str) -> &'a str {
    of(&saved["summary"]["rows"], allocator)["outcome"]
        .as_str()
        .unwrap()
}
