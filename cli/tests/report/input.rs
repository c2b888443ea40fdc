//! Files that are damaged, missing or not reports at all.

use std::fs::{self, File};

use crate::support::{Finish, Site};
use crate::SAMPLE;

#[test]
fn a_dash_is_standard_input() {
    let site = Site::new();
    let piped = site
        .report(&["-"])
        .stdin(File::open(SAMPLE).unwrap())
        .outcome();
    assert_eq!(piped.quiet(), site.report(&[SAMPLE]).outcome().quiet());
}

#[test]
fn a_cut_line_is_named_and_the_rest_is_read() {
    let site = Site::new();
    let sample = fs::read_to_string(SAMPLE).unwrap();
    site.write(
        "log",
        format!("listening\n{}\n{sample}", &sample[..90]),
        "644",
    );
    let outcome = site.report(&["log"]).outcome();
    let warning = "moat: log:2: skipped: a report that is cut short after 90 bytes\n";
    assert_eq!(
        (outcome.status, outcome.stderr.as_str()),
        (Some(0), warning)
    );
    assert!(outcome
        .stdout
        .starts_with("4 bugs, hit 62 times. Skipped as damaged: 1 line.\n"));
}

#[test]
fn a_flood_of_damage_is_counted_and_listed_only_in_json() {
    let site = Site::new();
    site.write("log", "{\"version\":1,\n".repeat(500), "644");
    let outcome = site.report(&["--format=json", "log"]).outcome();
    assert_eq!(
        (outcome.status, outcome.stderr.lines().count()),
        (Some(1), 102)
    );
    assert!(outcome.stderr.contains("log: 400 more skipped"));
    assert_eq!(outcome.stdout.matches("\"reason\"").count(), 500);
}

#[test]
fn a_log_without_reports_is_good_news() {
    let site = Site::new();
    site.write("log", "listening\n", "644");
    assert_eq!(site.report(&["log"]).outcome().quiet(), "No reports.\n");
}

#[test]
fn what_cannot_be_read_is_named_with_its_cause() {
    let site = Site::new();
    site.write("log.gz", b"\x1f\x8b\x08", "644");
    site.write("wide", b"\xff\xfe{\0", "644");
    for (file, words) in [
        ("absent", "absent: No such file"),
        ("bin", "bin: Is a directory"),
        ("log.gz", "zcat"),
        ("wide", "UTF-16"),
        ("bin/moat", "--debug-dir"),
    ] {
        site.report(&[file]).outcome().refused(1, words);
    }
    let outcome = site.report(&["--debug-dir", "absent", SAMPLE]).outcome();
    outcome.refused(2, "--debug-dir absent: No such file");
}

#[test]
fn one_missing_file_does_not_hide_the_others() {
    let outcome = Site::new().report(&["absent", SAMPLE]).outcome();
    assert_eq!(outcome.status, Some(1));
    assert!(outcome.stdout.starts_with("4 bugs"));
}
