//! Mistakes are found before anything runs.

use std::path::Path;

use super::*;

const SUITE: &str =
    "version = 1\n[[workload]]\nname = 'mark'\ncommand = ['touch', '{suite}/ran']\n";

#[test]
fn a_bad_option_is_named_and_nothing_runs_or_is_overwritten() {
    let site = Site::new();
    site.put("suite.toml", SUITE);
    site.put("kept.json", "kept");
    let mistakes = [
        ("-a jemaloc", 2, "one of glibc, jemalloc"),
        ("-a mine=missing.so", 2, "missing.so: No such file"),
        ("-a mine=suite.toml", 2, "not a valid ELF file"),
        ("-a glibc=bin/libmoat.so", 2, "reserved"),
        ("-a mine=bin/libmoat.so,moat", 2, "repeat -a"),
        ("-w marc", 2, "the suite has mark"),
        (
            "--html missing/out.html",
            1,
            "cannot write missing/out.html: No such file",
        ),
        ("--html bin", 1, "Is a directory"),
        ("--charts suite.toml", 1, "cannot write suite.toml"),
        ("--markdown ./suite.toml", 2, "named twice"),
        ("--html kept.json", 2, "named twice"),
    ];
    for (arguments, status, words) in mistakes {
        let arguments = format!("--suite suite.toml --json kept.json {arguments}");
        site.bench(&arguments).outcome().refused(status, words);
    }
    assert!(!Path::new(&site.path("ran")).exists());
    assert_eq!(
        (site.read("suite.toml"), site.read("kept.json")),
        (SUITE.to_owned(), "kept".to_owned())
    );
}

#[test]
fn a_bad_workload_is_named_with_its_line_and_nothing_runs() {
    let site = Site::new();
    let mistakes = [
        (
            "command = ['no-such-program']",
            127,
            "suite.toml:6: bad: no-such-program: command not found",
        ),
        ("command = ['./server']", 127, "write {suite}/./server"),
        (
            "command = ['true']\nstdin = 'missing'",
            2,
            "missing: No such file",
        ),
        (
            "command = ['true']\ndirectory = 'suite.toml'",
            2,
            "Not a directory",
        ),
        (
            "command = ['true']\nstdin = 'bin'",
            2,
            "suite.toml:8: bad: stdin: /",
        ),
        (
            "command = ['true']\ndirectory = 'missing'",
            2,
            "suite.toml:8: bad: directory: /",
        ),
        (
            "command = ['true']\n[[allocator]]\nname = 'a'\nbase = 'jemaloc'",
            2,
            "suite.toml:10: base: no allocator is named 'jemaloc'",
        ),
        (
            "command = ['true']\ntimeuot = 1",
            2,
            "suite.toml:8: unknown field `timeuot`",
        ),
    ];
    for (keys, status, words) in mistakes {
        site.put(
            "suite.toml",
            &format!("{SUITE}[[workload]]\nname = 'bad'\n{keys}"),
        );
        site.bench("--suite suite.toml")
            .outcome()
            .refused(status, words);
    }
    assert!(!Path::new(&site.path("ran")).exists());
}

#[test]
fn options_that_cannot_go_together_are_refused() {
    let site = Site::new();
    for arguments in [
        "",
        "--suite a -- true",
        "--from a --runs 3",
        "--compare a",
        "--runs 0 -- true",
        "--timeout 0 -- true",
    ] {
        assert_eq!(
            site.bench(arguments).outcome().status,
            Some(2),
            "{arguments}"
        );
    }
}

#[test]
fn a_library_may_end_a_list() {
    let site = Site::new();
    site.tool("cc", &[ALLOCATOR, "-shared", "-fPIC", "-o", "a,b.so"]);
    site.bench("-a moat,mine=./a,b.so --runs 1 --json out.json -- true")
        .outcome()
        .quiet();
    let saved = site.json("out.json");
    let names = list(&saved["allocators"]).iter().map(|row| &row["name"]);
    assert_eq!(Vec::from_iter(names), ["glibc", "moat", "mine"]);
}

#[test]
fn the_usage_of_a_comparison_offers_no_charts() {
    let ended = Site::new().bench("--compare a b --charts c").outcome();
    assert_eq!(ended.status, Some(2));
    assert!(
        ended.stderr.contains("[--html FILE] --compare"),
        "{ended:?}"
    );
}
