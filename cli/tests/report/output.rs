//! What is made of the kept sample.

use std::fs::{self, File};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use serde_json::json;

use crate::support::{Finish, Site};
use crate::SAMPLE;

#[test]
fn the_text_is_as_kept() {
    let text = Site::new().report(&[SAMPLE]).outcome().quiet();
    assert_eq!(text, include_str!("version_1.txt"));
}

#[test]
fn bugs_come_by_severity_with_each_process_counted_once() {
    let summary = Site::new().summary(&[SAMPLE]);
    assert_eq!(summary["version"], 1);
    let bugs = summary["bugs"].as_array().unwrap().iter();
    let rows =
        bugs.map(|bug| json!([bug["kind"], bug["severity"], bug["total"], bug["processes"]]));
    let expected = [
        json!(["fault", "fatal", 1, 1]),
        json!(["null-pointer", "survived", 1, 1]),
        json!(["overflow", "blocked", 55 + 3 + 1, 3]),
        json!(["double-free", "blocked", 1, 1]),
    ];
    assert_eq!(Vec::from_iter(rows), expected);
    assert_eq!(summary["bugs"][2]["programs"], json!(["importer", "shop"]));
    assert_eq!(summary["bugs"][2]["first_time"], "2026-03-02T09:00:00.120Z");
    assert_eq!(summary["bugs"][2]["last_time"], "2026-03-02T09:06:00.000Z");
}

#[test]
fn copies_and_the_order_of_lines_change_nothing() {
    let site = Site::new();
    let sample = fs::read_to_string(SAMPLE).unwrap();
    site.write(
        "reversed",
        Vec::from_iter(sample.lines().rev()).join("\r\n"),
        "644",
    );
    assert_eq!(
        site.summary(&["reversed", SAMPLE, SAMPLE]),
        site.summary(&[SAMPLE])
    );
}

#[test]
fn unknown_versions_fields_and_values_are_kept() {
    let site = Site::new();
    let record = r#"{"version":2,"id":"1","kind":"race","action":"paused","with":{"thread":7}}"#;
    site.write("log", record, "644");
    assert_eq!(
        site.summary(&["log"])["bugs"][0]["example"]["with"]["thread"],
        7
    );
    assert!(site
        .report(&["log"])
        .outcome()
        .quiet()
        .contains("#1 race paused\n"));
}

#[test]
fn control_characters_are_shown_as_escapes_and_survive_in_json() {
    let site = Site::new();
    let name = "a\u{1b}[2J\n\u{9b}\u{202e}";
    let record = json!({"version": 1, "id": "1", "kind": "leak", "count": 1, "program": name});
    site.write("log", record.to_string(), "644");
    let text = site.report(&["log"]).outcome().quiet();
    assert!(text.contains(r"of a\u{1b}[2J\n\u{9b}\u{202e}"), "{text}");
    assert_eq!(site.summary(&["log"])["bugs"][0]["programs"][0], name);
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_not() {
    let site = Site::new();
    let closed = || OwnedFd::from(UnixStream::pair().unwrap().0);
    assert_eq!(site.report(&[SAMPLE]).stdout(closed()).outcome().stderr, "");
    let mut ignoring = site.command("sh");
    ignoring.args(["-c", "trap '' PIPE; exec bin/moat report \"$0\"", SAMPLE]);
    ignoring.stdout(closed()).outcome().quiet();

    let full = File::options().write(true).open("/dev/full").unwrap();
    site.report(&[SAMPLE])
        .stdout(full)
        .outcome()
        .refused(1, "No space left");
}

#[test]
fn a_later_record_that_knows_the_dangling_pointer_is_the_example() {
    let site = Site::new();
    for (holder, ending) in [
        (json!({"place": "register"}), "a register"),
        (
            json!({"place": "stack", "address": "0x70"}),
            "a stack (0x70)",
        ),
        (json!({"place": "mapping"}), "other mapped memory"),
        (
            json!({"place": "block", "block_size": 9, "offset": 0}),
            "a block of 9 bytes, at offset 0",
        ),
        (json!({"place": "new\u{1b}"}), r"new\u{1b}"),
    ] {
        let mut record =
            json!({"version": 1, "id": "1", "kind": "use-after-free", "count": 1, "time": "1"});
        let first = record.to_string();
        (record["holder"], record["time"]) = (holder, json!("2"));
        site.write("log", format!("{first}\n{record}"), "644");
        let text = site.report(&["log"]).outcome().quiet();
        let line = format!("\n  the last sweep found a pointer to it in {ending}\n");
        assert!(text.contains(&line), "{text}");
    }
}
