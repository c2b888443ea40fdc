//! Each filter, on the kept sample.

use serde_json::Value;

use crate::support::{Finish, Site};
use crate::{outline, SAMPLE};

fn chosen(site: &Site, filters: &[&str]) -> String {
    outline(&site.calls(&[&[SAMPLE], filters].concat()))
}

fn call_with_size(site: &Site, size: u64) -> Value {
    let mut calls = site.calls(&[SAMPLE]).into_iter();
    calls.find(|call| call["size"] == size).unwrap()
}

#[test]
fn by_function_size_and_failure() {
    let site = Site::new();
    assert_eq!(
        chosen(
            &site,
            &["--function", "realloc", "--function", "aligned_alloc"]
        ),
        "realloc 70000, realloc huge, aligned_alloc 128"
    );
    assert_eq!(
        chosen(&site, &["--min-size", "7003", "--max-size", "69K"]),
        "realloc 70000, malloc 7003, malloc 7004"
    );
    assert_eq!(chosen(&site, &["--max-size", "100"]), "malloc 100");
    assert_eq!(chosen(&site, &["--failed"]), "realloc huge, calloc huge");
    assert_eq!(
        chosen(&site, &["--failed", "--function", "calloc"]),
        "calloc huge"
    );
}

#[test]
fn a_function_that_no_call_has_is_named_with_those_that_occur() {
    let site = Site::new();
    let outcome = site.trace(&[SAMPLE, "--function", "mallco"]).outcome();
    let words = "is of 'mallco'; it has aligned_alloc, calloc, free, malloc, realloc";
    assert_eq!(outcome.warned(words), "");
    assert_eq!(chosen(&site, &["--function", "malloc", "--pid", "1"]), "");
}

#[test]
fn by_process_and_thread() {
    let site = Site::new();
    let pid = call_with_size(&site, 7004)["pid"].to_string();
    assert_eq!(
        chosen(&site, &["--pid", &pid]),
        "malloc 7004, free, malloc 7002, free"
    );
    let thread = call_with_size(&site, 7001)["thread"].to_string();
    assert_eq!(
        chosen(&site, &["--thread", &thread]),
        "malloc 7001, free, free, free"
    );
}

#[test]
fn an_address_inside_a_block_gives_its_whole_life() {
    let site = Site::new();
    let start = call_with_size(&site, 70000)["result"].clone();
    let start = u64::from_str_radix(&start.as_str().unwrap()[2..], 16).unwrap();
    let at = |offset: u64| chosen(&site, &["--address", &format!("{:#x}", start + offset)]);
    assert_eq!(at(0), "realloc 70000, realloc huge, free");
    assert_eq!(at(69999), at(0));
    assert_eq!(at(70000), "");
}

#[test]
fn the_stack_is_searched_beyond_the_frames_that_are_printed() {
    let arguments = [
        "--stack", "main (", "--depth", "1", "--", "./calls", "repeat", "1",
    ];
    let calls = Site::with_calls().calls(&arguments);
    assert_eq!(outline(&calls), "malloc 7002, free");
    assert_eq!(calls[0]["stack"].as_array().unwrap().len(), 1);
    assert_eq!(chosen(&Site::new(), &["--stack", "no such text"]), "");
}

#[test]
fn a_bad_filter_is_refused_before_the_command_runs() {
    let site = Site::new();
    let cases: [(&[&str], &str); 5] = [
        (&["--min-size", "1x"], "number of bytes"),
        (&["--max-size", "99999999999G"], "below 2^64"),
        (&["--address", "0"], "hexadecimal"),
        (&["--min-size", "2", "--max-size", "1"], "more than"),
        (&["--save", "run", "--failed"], "cannot be used with"),
    ];
    for (filters, words) in cases {
        let outcome = site.trace(filters).args(["--", "echo", "ran"]).outcome();
        assert_eq!((outcome.status, &*outcome.stdout), (Some(2), ""));
        assert!(outcome.stderr.contains(words), "{outcome:?}");
    }
}
