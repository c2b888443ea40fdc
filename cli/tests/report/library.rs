//! From a bug in a stripped program, through the library's report, to its line.

use serde_json::{json, Value};

use crate::line_of;
use crate::support::{Finish, Site};

const TO_LOG: [&str; 4] = ["-o", "report_format=json", "-o", "report=file:log"];

fn site() -> Site {
    let site = Site::new();
    site.stripped("app", &[]);
    site
}

fn only_bug(site: &Site) -> Value {
    let summary = site.summary(&["--debug-dir", ".", "log"]);
    assert_eq!(summary["bugs"].as_array().unwrap().len(), 1, "{summary}");
    summary["bugs"][0].clone()
}

fn place(frame: &Value) -> Value {
    json!([frame["function"], frame["line"]])
}

#[test]
fn a_stripped_program_gets_its_inlined_calls_back() {
    let site = site();
    site.run(&TO_LOG)
        .args(["./app", "overflow", "1"])
        .outcome()
        .quiet();
    let bare = site.summary(&["log"]);
    assert!(bare["bugs"][0]["example"]["stack"][0]["function"].is_null());

    let stack = &only_bug(&site)["example"]["stack"];
    assert_eq!(place(&stack[0]), json!(["copy_name", line_of("the copy")]));
    assert_eq!(stack[0]["inlined"], true);
    assert_eq!(
        place(&stack[1]),
        json!(["overflow", line_of("the inlined call")])
    );
}

#[test]
fn many_processes_that_share_a_file_add_up() {
    let site = site();
    let script = "for hits in $(seq 8); do ./app overflow $hits & done; wait";
    site.run(&TO_LOG)
        .args(["sh", "-c", script])
        .outcome()
        .quiet();
    let bug = only_bug(&site);
    assert_eq!(json!([bug["processes"], bug["total"]]), json!([8, 36]));
}

#[test]
fn a_library_that_was_closed_before_the_report_resolves() {
    let site = site();
    site.stripped("plugin.so", &["-shared", "-fPIC"]);
    let arguments = ["-o", "trace=on", "./app", "plugin", "./plugin.so"];
    site.run(&TO_LOG).args(arguments).outcome().quiet();
    let frame = &only_bug(&site)["example"]["allocated_at"][0];
    assert!(frame["module"].as_str().unwrap().ends_with("plugin.so"));
    assert_eq!(place(frame), json!(["allocate", line_of("the allocation")]));
}

#[test]
fn a_fault_shows_its_line_and_its_instruction() {
    let site = site();
    let arguments = ["--preset", "strict", "./app", "fault"];
    assert_eq!(site.run(&TO_LOG).args(arguments).outcome().status, None);
    let bug = only_bug(&site);
    assert_eq!(bug["severity"], "fatal");
    let frame = &bug["example"]["stack"][0];
    assert_eq!(place(frame), json!(["store_to_null", line_of("the store")]));
    let store = if cfg!(target_arch = "x86_64") {
        "mov dword ["
    } else {
        "str w"
    };
    assert!(
        bug["instructions"][0]["text"]
            .as_str()
            .unwrap()
            .starts_with(store),
        "{bug}"
    );
}

#[test]
fn reports_in_text_get_one_hint() {
    let site = site();
    site.run(&["-o", "report=file:log", "./app", "overflow", "5"])
        .outcome()
        .quiet();
    let outcome = site.report(&["log"]).outcome();
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(1), ""));
    assert_eq!(outcome.stderr.matches("report_format=json").count(), 1);
}

/// The holder's line, and the frame below it, each without its indentation.
fn holder_in(report: &str) -> Vec<&str> {
    let lines = report.lines().map(str::trim);
    let lines = lines.skip_while(|line| !line.starts_with("the last sweep"));
    lines.take(2).collect()
}

#[test]
fn a_dangling_pointer_is_shown_as_the_library_shows_it() {
    let site = site();
    let line = format!("bugs.c:{})", line_of("the holder"));
    for (case, words, frame) in [
        ("block", "a block of 16 bytes, at offset 8 (0x", &*line),
        ("global", "a global variable (0x", "app+0x"),
    ] {
        let arguments = ["-o", "quarantine=sweep,trace=on", "./app", case];
        let own = site.run(&arguments).outcome().stderr;
        site.write("log", "", "644");
        site.run(&TO_LOG).args(arguments).outcome().quiet();
        let text = site.report(&["--debug-dir", ".", "log"]).outcome().quiet();

        let (own, shown) = (holder_in(&own), holder_in(&text));
        assert!(
            shown[0].contains(words) && shown[1].contains(frame),
            "{text}"
        );
        // The address in the brackets differs from run to run.
        let but_address = |line: &str| String::from_iter(line.split(['(', ')']).step_by(2));
        assert_eq!(but_address(shown[0]), but_address(own[0]));
    }
}
