//! Leaks and growth in a program that keeps running.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{json, Value};

use crate::support::{Finish, Site};
use crate::{assert_has, column, line_of, LEAKED};

/// It is asleep in `read` whenever a test looks at it.
struct Server {
    child: Child,
    answers: BufReader<ChildStdout>,
    pid: u32,
}

impl Server {
    fn start(site: &Site, options: &str) -> Self {
        let mut command = site.run(&["-o", options, "./cases", "serve"]);
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut server = Self {
            child,
            answers,
            pid: 0,
        };
        server.wait_for_answer();
        server
    }

    fn ask(&mut self, line: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
        self.wait_for_answer();
    }

    fn wait_for_answer(&mut self) {
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        self.pid = line.trim().parse().unwrap();
    }

    fn control(&self, site: &Site, request: &str) {
        let outcome = site.moat(&format!("ctl {} {request}", self.pid)).outcome();
        assert_eq!(outcome.status, Some(0), "{outcome:?}");
    }
}

/// Waiting closes its input, which ends it.
impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

#[test]
fn a_leak_is_found_without_a_stack_and_the_next_one_with() {
    let site = Site::with_cases();
    let mut server = Server::start(&site, "control=on");
    let source = format!("--pid {}", server.pid);
    assert_has(&site.leaks(&source).quiet(), "No leaks.");

    server.ask("leak");
    let outcome = site.leaks(&source);
    assert_eq!(outcome.status, LEAKED);
    assert_has(&outcome.stdout, "direct leak: 803 bytes at 0x");
    assert_has(
        &outcome.stdout,
        &format!("moat ctl {} set trace=alloc", server.pid),
    );

    server.control(&site, "set trace=alloc");
    server.ask("leak");
    let (leaks, _) = site.listed(&source);
    assert_eq!(column(&leaks, "function"), json!([null, "malloc"]));
    assert_eq!(leaks[1]["stack"][0]["line"], line_of("the server's leak"));
    server.ask("0");
}

#[test]
fn the_line_that_grows_in_a_forked_worker_is_found_without_a_restart() {
    const BLOCKS: f64 = 25_000.0;
    let site = Site::with_cases();
    let mut server = Server::start(&site, "control=on");
    server.ask("fork");
    assert_ne!(server.pid, server.child.id());
    server.control(&site, "set trace=sampled");
    server.control(&site, "snapshot old");
    server.ask(&BLOCKS.to_string());

    let (rows, outcome) = site.listed(&format!("--growth old --pid {} --save new", server.pid));
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    let grown =
        |row: &Value| row["blocks"].as_f64().unwrap() - row["blocks_before"].as_f64().unwrap();
    assert_eq!(
        (rows[0]["kind"].as_str(), grown(&rows[0])),
        (Some("total"), BLOCKS)
    );
    assert_eq!(rows[1]["stack"][1]["line"], line_of("the growth"));
    // Seven standard deviations.
    let margin = 7.0 / rows[1]["samples"].as_f64().unwrap().sqrt();
    assert!(
        margin < 0.8 && (grown(&rows[1]) / BLOCKS - 1.0).abs() < margin,
        "{}",
        rows[1]
    );
    let older = rows.iter().find(|row| row["block_size"] == 801).unwrap();
    assert_eq!(
        json!([older["blocks"], older["stack"]]),
        json!([1000, null])
    );

    let text = site.leaks("--growth old new").quiet();
    assert_has(&text, &format!("cases.c:{})", line_of("the growth")));
    assert_has(&text, "Blocks with no stack");
    site.leaks("--growth new old").refused(1, "OLD, then NEW");
}

#[test]
fn growth_without_stacks_is_by_size_and_says_what_to_do() {
    let site = Site::with_cases();
    let mut server = Server::start(&site, "control=on");
    let pid = server.pid;
    site.leaks(&format!("--pid {pid} --save old")).quiet();
    server.ask("3");
    let text = site.leaks(&format!("--growth old --pid {pid}")).quiet();
    assert_has(&text, "+12000 bytes and +3 blocks");
    assert_has(&text, "        4000          +12000              +3");
    assert_has(&text, "either trace was off, or too little was kept");
    assert_has(
        &text,
        &format!("moat ctl {pid} set trace=sampled   # if it was off"),
    );
}

#[test]
fn without_control_the_error_says_what_to_set() {
    let site = Site::with_cases();
    let server = Server::start(&site, "control=off");
    let outcome = site.leaks(&format!("--pid {}", server.pid));
    outcome.refused(1, "-o control=on");
}
