//! Running a command, and what is left of its trace however it ends.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::Stdio;

use serde_json::{json, Value};

use crate::support::{Finish, Site};
use crate::{line_of, objects, outline};

const REPEATED: [&str; 4] = ["--min-size", "7002", "--max-size", "7002"];

#[test]
fn each_call_has_its_arguments_result_thread_and_stack() {
    let calls = Site::with_calls().calls(&["--stack", "calls.c", "--", "./calls", "kinds"]);
    assert_eq!(
        outline(&calls[..10]),
        "malloc 100, realloc 70000, realloc huge, free, calloc 150, free, calloc huge, free, \
         aligned_alloc 128, free"
    );
    assert_eq!(calls[1]["pointer"], calls[0]["result"]);
    assert_eq!(calls[2].get("result"), Some(&Value::Null));
    assert_eq!(calls[3]["pointer"], calls[1]["result"]);
    assert_eq!(
        json!([calls[4]["count"], calls[8]["alignment"]]),
        json!([3, 64])
    );
    let stack = &calls[0]["stack"];
    assert_eq!(
        json!([stack[0]["function"], stack[0]["line"], stack[1]["function"]]),
        json!(["every_kind", line_of("the first"), "main"])
    );
    assert_eq!(calls[0]["thread"], calls[0]["pid"]);
    let other = calls.iter().find(|call| call["size"] == 7001).unwrap();
    assert_ne!(other["thread"], other["pid"]);
    assert_eq!(other["stack"][0]["line"], line_of("the thread's"));
}

#[test]
fn children_are_followed_through_fork_and_exec() {
    let arguments = ["--min-size", "7000", "--", "./calls", "family"];
    let calls = Site::with_calls().calls(&arguments);
    assert_eq!(outline(&calls), "malloc 7003, malloc 7004, malloc 7002");
    assert_ne!(calls[0]["pid"], calls[1]["pid"]);
    assert_eq!(calls[1]["pid"], calls[2]["pid"]);
}

#[test]
fn the_command_keeps_its_output_and_status_and_no_file_is_left() {
    let site = Site::new();
    fs::create_dir(site.path("scratch")).unwrap();
    let mut command = site.trace(&["--output", "list", "--", "sh", "-c", "echo own; exit 7"]);
    let outcome = command.env("TMPDIR", site.path("scratch")).outcome();
    assert_eq!((outcome.status, &*outcome.stdout), (Some(7), "own\n"));
    let list = fs::read_to_string(site.path("list")).unwrap();
    assert!(list.contains("] malloc("), "{list}");
    assert_eq!(fs::read_dir(site.path("scratch")).unwrap().count(), 0);
}

#[test]
fn a_killed_program_loses_no_call_and_the_trace_is_compact() {
    let site = Site::with_calls();
    let saving = ["--save", "a,b %p", "--", "./calls", "killed", "20000"];
    let outcome = site.trace(&saving).outcome();
    assert_eq!((outcome.status, &*outcome.stdout), (Some(137), ""));
    let mut command = site.trace(&["a,b %p", "--depth", "0"]);
    let list = command.args(REPEATED).outcome().warned("has no end");
    assert_eq!(list.matches("malloc(7002)").count(), 20000);

    let file = fs::read_dir(site.path("a,b %p")).unwrap().next().unwrap();
    let bytes = fs::read(file.unwrap().path()).unwrap();
    assert!(bytes.iter().rposition(|byte| *byte != 0).unwrap() < 40000 * 20);
}

#[test]
fn the_option_syntax_changes_no_name_of_a_folder() {
    let site = Site::with_calls();
    for folder in [
        "a ", " b", "c\t", "d\n", "e\r", r"f\", r"g\,h", "i,", "j%", "k=l",
    ] {
        let saving = ["--save", folder, "--", "./calls", "repeat", "1"];
        assert_eq!(site.trace(&saving).outcome().status, Some(0), "{folder:?}");
        assert_eq!(site.calls(&[&[folder], &REPEATED[..]].concat()).len(), 1);
    }
}

#[test]
fn a_trace_outlasts_a_killed_moat() {
    let site = Site::with_calls();
    let mut command = site.trace(&["--save", "run", "--", "./calls", "wait", "3"]);
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut moat = command.spawn().unwrap();
    let input = moat.stdin.take();
    let mut output = BufReader::new(moat.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    let second = ["--save", "run", "--overwrite", "--", "true"];
    site.trace(&second).outcome().refused(1, "in use");
    moat.kill().unwrap();
    moat.wait().unwrap();

    let mut reading = site.trace(&["run", "--format", "json"]);
    let so_far = reading.args(REPEATED).outcome().warned("is still running");
    assert_eq!(objects(&so_far).len(), 3);
    drop(input);
    output.read_to_end(&mut Vec::new()).unwrap();
    assert_eq!(objects(&reading.outcome().quiet()).len(), 4);
}

#[test]
fn an_earlier_recording_is_replaced_only_on_request() {
    let site = Site::with_calls();
    let save = |more: &[&str]| site.trace(&["--save", "run"]).args(more).outcome();
    let count = || site.calls(&[&["run"], &REPEATED[..]].concat()).len();
    assert_eq!(save(&["--", "./calls", "repeat", "1"]).status, Some(0));
    site.write("run/notes", "mine", "644");
    save(&["--", "echo", "ran"]).refused(1, "--overwrite");
    save(&["--overwrite", "--", "./missing"]).refused(127, "missing");
    assert_eq!(count(), 1);
    save(&["--overwrite", "--", "./calls", "repeat", "2"]);
    assert_eq!(count(), 2);
    assert!(Path::new(&site.path("run/notes")).exists());
}

#[test]
fn a_program_that_is_not_on_moat_is_no_empty_trace() {
    let site = Site::new();
    site.write("empty.c", "int main(void) { return 0; }", "644");
    site.tool("cc", &["-static", "empty.c", "-o", "static"]);
    let outcome = site.trace(&["--", "./static"]).outcome();
    assert_eq!(outcome.status, Some(1));
    assert!(
        outcome.stderr.contains("nothing was recorded"),
        "{outcome:?}"
    );
}

#[test]
fn a_name_with_control_characters_stays_text() {
    let site = Site::with_calls();
    let name = "./a\n\u{1b}[2J\u{9b}\"";
    site.install("calls", name, "755");
    let text = site.trace(&["--", name, "repeat", "1"]).outcome().quiet();
    assert!(text.contains(r"(a\n\u{1b}[2J"), "{text}");
    let mut command = site.trace(&["--format", "json", "--", name, "repeat", "1"]);
    let json = command.outcome().quiet();
    assert!(!json.contains(['\u{1b}', '\u{9b}']), "{json}");
    assert_eq!(objects(&json)[0]["program"], name[2..]);
}
