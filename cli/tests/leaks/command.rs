//! The leaks of a command, at its exit.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::process::Stdio;

use serde_json::{json, Value};

use crate::support::{Finish, Site};
use crate::{assert_has, column, line_of, LEAKED};

#[test]
fn each_leak_has_its_call_and_its_line_in_the_order_of_allocation() {
    let site = Site::with_cases();
    let (leaks, outcome) = site.listed("-- ./cases calls");
    assert_eq!(outcome.status, LEAKED);
    let sizes = json!([300, 40, 5000, 128, 70, 2, 3 << 20, 0]);
    assert_eq!(column(&leaks, "block_size"), sizes);
    assert_eq!(leaks[1]["arguments"], json!({"count": 5, "size": 8}));
    assert_eq!(leaks[2]["function"], "realloc");
    assert_ne!(leaks[2]["arguments"]["pointer"], "0x0");
    assert_eq!(leaks[4]["arguments"], json!({"alignment": 256, "size": 70}));
    assert!(leaks[4]["block"].as_str().unwrap().ends_with("00"));
    assert_eq!(leaks[0]["stack"][0]["line"], line_of("the first call"));
    for leak in &leaks {
        let functions = column(leak["stack"].as_array().unwrap(), "function");
        assert_eq!(functions, json!(["calls", "main"]));
    }

    let text = site.leaks("-- ./cases calls").stderr;
    let place = format!("cases.c:{})", line_of("the first call"));
    for words in [
        "malloc(300)",
        "calloc(5, 8)",
        "aligned_alloc(64, 128)",
        &place,
    ] {
        assert_has(&text, words);
    }
}

#[test]
fn cpp_leaks_have_their_operator_and_a_shared_pointer_cycle_is_one() {
    let site = Site::new();
    site.compile("c++", "cases.cpp", "cases", "-O0");
    let text = site.leaks("--group -- ./cases").stderr;
    for words in [
        "from operator new[](77)",
        "from operator new(128, alignment 128)",
        "at shop::lose_order(int) (",
    ] {
        assert_has(&text, words);
    }
    assert_eq!(text.matches(" leaked cycle: ").count(), 2, "{text}");
}

#[test]
fn direct_leaks_indirect_ones_and_cycles_are_told_apart() {
    let (leaks, _) = Site::with_cases().listed("-- ./cases shapes");
    let sizes = json!([103, 102, 101, 200, 200, 200, 204]);
    assert_eq!(column(&leaks, "block_size"), sizes);
    let reaches = [
        "indirect", "indirect", "direct", "cycle", "cycle", "cycle", "indirect",
    ];
    assert_eq!(column(&leaks, "reach"), json!(reaches));
    assert_eq!(leaks[0]["holder"], leaks[2]["block"]);
    assert_eq!(leaks[6]["holder"], leaks[3]["holder"]);
}

#[test]
fn what_a_freed_block_held_hides_no_leak() {
    let site = Site::with_cases();
    assert_eq!(site.listed("-- ./cases reuse").0.len(), 100);
    assert!(site.listed("-o poison=256 -- ./cases reuse").0.len() < 100);
}

#[test]
fn a_program_without_leaks_keeps_its_output_and_its_status() {
    let site = Site::with_cases();
    for status in [0, 7] {
        let outcome = site.leaks(&format!("-- ./cases clean {status}"));
        assert_eq!(outcome.status, Some(status), "{outcome:?}");
        assert_eq!(outcome.stdout, "the program's own output\n");
        assert!(outcome.stderr.starts_with("No leaks.\n"), "{outcome:?}");
    }
    assert_eq!(site.leaks("-- ./cases calls 7").status, LEAKED);
}

#[test]
fn reachable_blocks_are_listed_on_request_and_do_not_fail_the_run() {
    let (blocks, outcome) = Site::with_cases().listed("--reachable -- ./cases clean");
    assert_eq!(outcome.status, Some(0));
    assert!(blocks.iter().all(|block| block["kind"] == "reachable"));
    let sizes = blocks.iter().flat_map(|block| block["block_size"].as_u64());
    let own = Vec::from_iter(sizes.filter(|size| (600..610).contains(size)));
    assert_eq!(own, [601, 602, 603, 604, 605, 606]);
}

#[test]
fn a_long_list_is_whole_and_groups_add_up() {
    let site = Site::with_cases();
    let text = site.leaks("--save saved -- ./cases many 140000").stderr;
    assert_eq!(text.matches(" direct leak: ").count(), 140_000);
    let (groups, _) = site.listed("--group saved");
    assert_eq!(column(&groups, "blocks"), json!([140_000]));
    assert_eq!(groups[0]["bytes"], 140_000 * 324);
    assert_eq!(groups[0]["arguments"]["size"], 24);
}

#[test]
fn every_process_is_listed_unless_children_are_left_out() {
    let site = Site::with_cases();
    let (leaks, outcome) = site.listed("-- ./cases children");
    let sizes = BTreeSet::from_iter(leaks.iter().flat_map(|leak| leak["block_size"].as_u64()));
    assert_eq!(sizes, [701, 702].into());
    assert_ne!(leaks[0]["pid"], leaks[1]["pid"]);
    assert_has(&outcome.stderr, "in 2 of 3 processes");
    assert_eq!(
        site.leaks("--no-children -- ./cases children").status,
        Some(0)
    );
    assert_eq!(
        site.leaks("--no-children -- env ./cases calls").status,
        LEAKED
    );
}

#[test]
fn a_command_that_gave_no_listing_never_passes() {
    let site = Site::with_cases();
    let killed = site.leaks("-- ./cases killed");
    killed.refused(128 + 9, "gave no listing: it was killed by SIGKILL");

    site.probe("static", &["-static", "-w"]);
    let outcome = site.leaks("-- ./static");
    assert_eq!(outcome.status, Some(1));
    assert_has(&outcome.stderr, "gave no listing: it did not run on Moat");
    let unloaded = site.leaks("-- env -u LD_PRELOAD true");
    unloaded.refused(1, "became a program that does not run on Moat");
}

#[test]
fn a_child_that_is_killed_or_still_runs_is_named_and_one_that_only_calls_exec_is_not() {
    let site = Site::with_cases();
    site.tool("mkfifo", &["ready", "release"]);
    let run = |flags: &str, script: &str| {
        let outcome = site
            .moat(&format!("leaks {flags} -- sh -c"))
            .arg(script)
            .outcome();
        assert_eq!(outcome.status, Some(0), "{outcome:?}");
        let warnings = outcome
            .stderr
            .lines()
            .filter(|line| line.contains("warning"));
        (Vec::from_iter(warnings.map(str::to_owned)), outcome.stderr)
    };
    let lingering = "{ echo >ready; read x; } <release >/dev/null 2>&1 & read x <ready";
    for (script, program) in [
        ("./cases killed; true", "cases"),
        ("(sh -c 'kill -9 $PPID'; true) | cat", "sh"),
        ("env -u LD_PRELOAD true; true", "env"),
    ] {
        let (warnings, all) = run("", script);
        assert_eq!(warnings.len(), 1, "{all}");
        assert_has(&warnings[0], &format!("warning: {program} (process "));
        assert_has(&all, " whole listing");
        assert!(run("--no-children", script).0.is_empty());
    }
    let release = File::options()
        .read(true)
        .write(true)
        .open(site.path("release"));
    let (warnings, all) = run("", lingering);
    drop(release.unwrap());
    assert_eq!(warnings.len(), 1, "{all}");
    assert_has(&all, "has not finished");
    let (warnings, all) = run("", "(env ./cases clean); true");
    assert!(warnings.is_empty(), "{all}");
}

/// As `timeout` sends them. The listing is more than a pipe holds, so moat is there for the second.
#[test]
fn a_signal_that_is_repeated_for_the_group_costs_no_result() {
    let site = Site::with_cases();
    let mut command = site.moat("leaks -- sh -c");
    command.arg("./cases many 20000; kill $PPID; exec sleep 100");
    let mut moat = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut listing = moat.stderr.take().unwrap();
    listing.read_exact(&mut [0]).unwrap();
    site.tool("sh", &["-c", &format!("kill {}", moat.id())]);
    let mut rest = String::new();
    listing.read_to_string(&mut rest).unwrap();
    assert_eq!(moat.wait().unwrap().code(), LEAKED);
    assert!(rest.contains("it was killed by SIGTERM"));
}

#[test]
fn a_program_with_a_newline_in_its_name_has_its_lines() {
    let site = Site::with_cases();
    for name in ["./one\ntwo\n", r"./three\012four"] {
        site.install("cases", name, "755");
        let outcome = site.moat("leaks --").args([name, "calls"]).outcome();
        assert_has(&outcome.stderr, "cases.c:");
    }
}

#[test]
fn the_advice_on_missing_stacks_needs_no_process_that_has_ended() {
    let text = Site::with_cases()
        .leaks("-o trace=off -- ./cases calls")
        .stderr;
    assert_has(&text, "while the program has trace=alloc");
    assert!(!text.contains("moat ctl"), "{text}");
}

/// A process makes its file before it scans, so one that is killed then leaves it empty.
#[test]
fn a_child_that_left_an_empty_file_is_named() {
    let script = r#": > "${MOAT_OPTIONS##*record=leaks:}/4194305.1.moat"; exec true"#;
    let site = Site::new();
    let outcome = site.moat("leaks -- sh -c").arg(script).outcome();
    assert_eq!(outcome.status, Some(0));
    assert_has(&outcome.stderr, "process 4194305 gave no listing");
}

#[test]
fn the_depth_bounds_each_stack() {
    let site = Site::with_cases();
    let depth = |arguments| {
        site.listed(arguments).0[0]["stack"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(depth("--depth 2 -- ./cases shapes"), 2);
    assert_eq!(depth("-- ./cases shapes"), 4);
}

#[test]
fn moat_report_adds_up_the_leaks_of_several_runs() {
    let site = Site::with_cases();
    site.leaks("--format json --output one -- ./cases many 5");
    site.leaks("--format json --output two --group --reachable -- ./cases many 30");
    let summary = site.moat("report --format json one two").outcome().quiet();
    let summary: Value = serde_json::from_str(&summary).unwrap();
    let bugs = summary["bugs"].as_array().unwrap();
    assert_eq!(column(bugs, "kind"), json!(["leak"]));
    assert_eq!(
        json!([bugs[0]["total"], bugs[0]["processes"]]),
        json!([35, 2])
    );
}

#[test]
fn an_output_that_cannot_be_written_fails_before_the_program_runs() {
    let site = Site::new();
    for option in [
        "--output missing/listing",
        "--save missing/saved",
        "--output bin",
    ] {
        site.leaks(&format!("{option} -- echo ran"))
            .refused(1, "cannot write ");
    }
}

#[test]
fn bad_options_are_refused_before_the_program_runs() {
    let site = Site::new();
    for (option, words) in [
        ("--output one --save one", "the same file"),
        ("--debug-dir missing", "--debug-dir missing"),
        ("--suppressions missing", "missing: No such file"),
        ("--suppress parse", "'parse' is not leak:TEXT"),
        ("-o trase=on", "trace"),
    ] {
        site.leaks(&format!("{option} -- echo ran"))
            .refused(2, words);
    }
    for arguments in [
        "",
        "--depth 33 -- true",
        "--pid 1 -- true",
        "--depth 3 file",
    ] {
        assert_eq!(site.leaks(arguments).status, Some(2), "{arguments}");
    }
    site.leaks("-- ./missing").refused(127, "missing");
    site.leaks("bin/moat").refused(1, "put -- before it");
}
