//! Saved snapshots. Every later version must read the samples, and write the same JSON for them.

use std::fs;

use serde_json::Value;

use crate::support::{Finish, Site};
use crate::{assert_has, column, objects, FOLDER, LEAKED};

/// With the snapshots as ./old and ./new. Their program is gone, so frames have only offsets.
fn site() -> Site {
    let site = Site::new();
    for name in ["old", "new"] {
        site.install(&format!("{FOLDER}/version_1_{name}.moat"), name, "644");
    }
    site
}

/// Later versions may add fields.
#[track_caller]
fn assert_covers(found: &[Value], sample: &str) {
    let expected = objects(sample);
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(&expected) {
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(&found[field], value, "{field} of {found}");
        }
    }
}

#[test]
fn the_samples_give_the_same_json() {
    let site = site();
    let (blocks, outcome) = site.listed("--reachable new");
    assert_eq!(outcome.status, LEAKED);
    assert_covers(&blocks, include_str!("version_1.jsonl"));
    let (rows, outcome) = site.listed("--growth old new");
    assert_eq!(outcome.status, Some(0));
    assert_covers(&rows, include_str!("version_1_growth.jsonl"));
}

#[test]
fn moat_report_reads_the_sample() {
    let site = Site::new();
    let sample = format!("{FOLDER}/version_1.jsonl");
    let text = site.moat("report").arg(sample).outcome().quiet();
    assert_has(&text, "bugs, hit 8 times.");
}

#[test]
fn a_snapshot_that_is_cut_short_never_reads_as_clean() {
    let site = site();
    let whole = fs::read(site.path("old")).unwrap();
    assert_has(&site.leaks("old").quiet(), "No leaks.");
    for length in [0, 5, 9, whole.len() / 2, whole.len() - 1] {
        site.write("cut", &whole[..length], "644");
        let outcome = site.leaks("cut");
        assert_eq!(
            (outcome.status, &*outcome.stdout),
            (Some(1), ""),
            "{length}"
        );
        assert_eq!(site.leaks("--growth cut new").status, Some(1));
    }
    site.leaks("cut").refused(1, "the file is cut short");
}

#[test]
fn a_file_of_the_wrong_kind_is_refused_with_the_reason() {
    let site = site();
    site.write("text", "hello, world", "644");
    site.leaks("text").refused(1, "text: not a recording");
    site.leaks("--save leaks -- true");
    site.leaks("--reachable leaks").refused(1, "only leaks");
    site.leaks("--growth old leaks").refused(1, "only leaks");
    site.leaks("--growth old new new")
        .refused(1, "one snapshot each");
}

#[test]
fn no_file_is_lost_to_a_mistake() {
    let site = site();
    site.leaks("--output ./new new").refused(2, "the same file");
    site.leaks("--output new missing").refused(1, "missing");
    assert_eq!(site.leaks("new").status, LEAKED);
    let full = site.leaks("--output /dev/full new");
    full.refused(1, "cannot write /dev/full");
}

#[test]
fn a_stripped_program_gets_its_lines_from_a_debug_folder() {
    let site = Site::with_cases();
    site.install("cases", "symbols/any", "644");
    site.tool("strip", &["cases"]);
    let bare = site.leaks("--save saved -- ./cases calls").stderr;
    assert!(
        bare.contains("cases+0x") && !bare.contains("cases.c"),
        "{bare}"
    );
    assert_has(&site.leaks("--debug-dir symbols saved").stdout, "cases.c:");
    let ids = |arguments| column(&site.listed(arguments).0, "id");
    assert_eq!(ids("saved"), ids("--debug-dir symbols -- ./cases calls"));
}
