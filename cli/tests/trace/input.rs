//! Saved traces that are whole, cut short, damaged, or something else.

use std::fs;
use std::path::Path;

use crate::support::{Finish, Site};
use crate::{objects, SAMPLE};

#[test]
fn version_1_is_read_and_its_json_keeps_every_field() {
    let site = Site::new();
    let text = site.trace(&[SAMPLE, "--depth", "2"]).outcome().quiet();
    assert_eq!(text, include_str!("version_1.txt"));
    let calls = site.calls(&[SAMPLE, "--depth", "1"]);
    let kept = objects(include_str!("version_1.jsonl"));
    assert_eq!(calls.len(), kept.len());
    for (call, kept) in calls.iter().zip(&kept) {
        for (field, value) in kept.as_object().unwrap() {
            assert_eq!(call.get(field), Some(value), "{field}");
        }
    }
}

#[test]
fn a_trace_that_is_cut_anywhere_gives_its_first_calls() {
    let site = Site::new();
    let bytes = fs::read(SAMPLE).unwrap();
    let whole = site.trace(&[SAMPLE]).outcome().quiet();
    let mut longest = 0;
    for length in (0..bytes.len()).step_by(17).chain([bytes.len() - 1]) {
        fs::write(site.path("cut"), &bytes[..length]).unwrap();
        let outcome = site.trace(&["cut"]).outcome();
        assert_eq!(outcome.status, Some(0), "{length}: {outcome:?}");
        assert!(whole.starts_with(&outcome.stdout) && outcome.stdout.len() >= longest);
        longest = outcome.stdout.len();
    }
    assert_eq!(longest, whole.len());
}

#[test]
fn the_calls_before_damage_are_printed_and_the_status_is_1() {
    let site = Site::new();
    let too_long = [8, 0xff, 0xff, 0xff, 0x7f];
    let bytes = [&fs::read(SAMPLE).unwrap()[..], &too_long].concat();
    fs::write(site.path("damaged"), bytes).unwrap();
    let outcome = site.trace(&["damaged"]).outcome();
    assert_eq!(outcome.status, Some(1));
    assert_eq!(outcome.stdout, site.trace(&[SAMPLE]).outcome().quiet());
    assert!(outcome
        .stderr
        .starts_with("moat: damaged: the recording is damaged"));
}

#[test]
fn random_damage_never_makes_either_command_panic() {
    let site = Site::new();
    let sample = fs::read(SAMPLE).unwrap();
    let mut random = fastrand::Rng::with_seed(5);
    let commands: [&[&str]; 3] = [
        &["trace"],
        &["trace", "--format", "json", "--address", "1"],
        &["profile", "--flame-graph", "svg", "--pprof", "pprof"],
    ];
    for round in 0..150 {
        let mut bytes = sample.clone();
        for _ in 0..random.usize(1..4) {
            bytes[random.usize(8..sample.len())] = random.u8(..);
        }
        fs::write(site.path("damaged"), bytes).unwrap();
        let mut command = site.command(site.path("bin/moat"));
        let outcome = command.args(commands[round % 3]).arg("damaged").outcome();
        assert!(
            matches!(outcome.status, Some(0 | 1)),
            "{round}: {outcome:?}"
        );
    }
}

#[test]
fn memory_does_not_grow_with_the_trace() {
    let site = Site::new();
    let (failed_malloc, end) = ([8, 1, 1], [10, 0]);
    let calls = failed_malloc.repeat(800_000);
    let bytes = [&fs::read(SAMPLE).unwrap()[..], &calls, &end].concat();
    fs::write(site.path("long"), bytes).unwrap();
    // The calls would take 55 MiB, and their lines as much again.
    let script = "ulimit -d 32768; bin/moat trace - <long | grep -cF 'malloc(0) = NULL'";
    let count = site.command("sh").args(["-c", script]).outcome().quiet();
    assert_eq!(count, "800000\n");
}

#[test]
fn what_is_no_trace_is_refused_by_name() {
    let site = Site::new();
    site.write("empty/notes", "some text", "644");
    let profile = SAMPLE.replace("/tests/trace/", "/tests/profile/");
    for (path, words) in [
        ("ls", "put -- before it"),
        ("empty", "empty: this folder holds no recording"),
        ("empty/notes", "not a recording"),
        (&profile, "for moat profile"),
    ] {
        site.trace(&[path]).outcome().refused(1, words);
    }
}

#[test]
fn a_file_that_was_killed_before_its_header_hides_no_other() {
    let site = Site::new();
    site.write("run/1.1.moat", [0; 4096], "644");
    site.install(SAMPLE, "run/2.1.moat", "644");
    assert_eq!(site.calls(&["run"]), site.calls(&[SAMPLE]));
}

#[test]
fn a_failure_costs_no_file_and_leaves_none() {
    let site = Site::new();
    site.install(SAMPLE, "saved", "644");
    site.write("earlier", "kept", "644");
    let into = |file: &str, more: &[&str]| site.trace(&["--output", file]).args(more).outcome();
    into("saved", &["saved"]).refused(1, "it is a recording");
    assert_eq!(
        fs::read(site.path("saved")).unwrap(),
        fs::read(SAMPLE).unwrap()
    );
    into("earlier", &["--", "./missing"]).refused(127, "missing");
    assert_eq!(fs::read_to_string(site.path("earlier")).unwrap(), "kept");
    into("new", &["earlier"]).refused(1, "not a recording");
    assert!(!Path::new(&site.path("new")).exists());
    into("no/folder", &["--", "echo", "ran"]).refused(1, "cannot write no/folder");
    into("/dev/full", &["saved"]).refused(1, "No space left");
    into("earlier", &["saved"]).quiet();
    assert!(fs::read(site.path("earlier"))
        .unwrap()
        .starts_with(b"process "));
}
