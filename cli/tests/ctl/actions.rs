//! Options, leaks, snapshots, trim, verify and the test report.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;

use crate::support::Finish;
use crate::Daemon;

#[test]
fn what_get_prints_set_takes() {
    let daemon = Daemon::start(r"control=on,preset=strict,report=file:/tmp/a\,b.%p");
    let before = daemon.ctl(&["get"]).quiet();
    assert!(before.contains("\npoison=all\n"), "{before}");
    assert!(before.contains("\nreport=file:/tmp/a\\,b.%p\n"), "{before}");

    daemon.ctl(&["set", "poison=64", "report=none"]).quiet();
    let changed = daemon.ctl(&["get", "report", "poison"]).quiet();
    assert_eq!(changed, "report=none\npoison=64\n");

    let restore = Vec::from_iter(["set"].into_iter().chain(before.lines()));
    daemon.ctl(&restore).quiet();
    assert_eq!(daemon.ctl(&["get"]).quiet(), before);
}

#[test]
fn a_bad_option_is_named_and_nothing_changes() {
    let daemon = Daemon::start("control=on");
    let long = format!("suppress=function:{}", "x".repeat(9000));
    for (bad, words) in [
        ("canery=off", "did you mean 'canary'"),
        ("trace", "no value for trace (it takes "),
        (r"report=file:x\", "ends in a backslash"),
        (&long, "at most 8184 bytes"),
    ] {
        daemon.ctl(&["set", bad, "poison=64"]).refused(2, words);
    }
    daemon.ctl(&["get", "poison", "x"]).refused(2, "'x'");
    assert_eq!(daemon.ctl(&["get", "poison"]).quiet(), "poison=256\n");
    assert_eq!(daemon.stderr(), "");
}

#[test]
fn a_recording_that_cannot_be_made_is_reported_by_the_program() {
    let mut daemon = Daemon::start("control=on");
    daemon.ctl(&["set", "record=calls:missing"]).quiet();
    daemon.order(b'g');
    assert!(daemon.stderr().contains("cannot record into "));
}

#[test]
fn leaks_is_what_moat_leaks_gives() {
    let mut daemon = Daemon::start("control=on,trace=alloc");
    assert_eq!(daemon.ctl(&["leaks"]).status, Some(0));
    daemon.order(b'l');
    let ours = daemon.ctl(&["leaks", "--group"]);
    let theirs = ["leaks", "--group", "--pid", &daemon.pid];
    assert_eq!(ours.status, Some(23));
    assert!(ours.stdout.contains("at leak ("), "{ours:?}");
    assert_eq!(ours.stdout, daemon.moat(&theirs).outcome().stdout);
}

#[test]
fn snapshots_of_an_idle_worker_show_which_line_grew_with_no_restart() {
    let mut daemon = Daemon::start("control=on");
    daemon.order(b'f');
    let first = daemon.ctl(&["snapshot", "old"]);
    first.warned(&format!("moat ctl {} set trace=sampled", daemon.pid));
    daemon.ctl(&["set", "trace=sampled"]).quiet();
    daemon.ctl(&["snapshot", "old"]).quiet();
    daemon.order(b'g');
    daemon.ctl(&["snapshot", "new"]).quiet();
    let growth = daemon.moat(&["leaks", "--growth", "old", "new"]).outcome();
    assert!(growth.stdout.contains("at grow ("), "{growth:?}");
}

#[test]
fn a_snapshot_is_private_and_a_failure_keeps_the_old_one() {
    let daemon = Daemon::start("control=on,trace=sampled");
    let path = daemon.site.path("all");
    daemon.ctl(&["snapshot", "--all", "all"]).quiet();
    let mode = fs::metadata(&path).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    assert!(daemon.ctl(&["snapshot", "-"]).quiet().contains("MOAT\r\n"));
    daemon
        .ctl(&["snapshot", "no/x"])
        .refused(1, "no such folder");
    daemon
        .ctl(&["snapshot", "bin"])
        .refused(1, "Is a directory");

    let old = fs::read(&path).unwrap();
    daemon
        .site
        .tool("prlimit", &["--fsize=64", "--pid", &daemon.pid]);
    daemon.ctl(&["snapshot", "all"]).refused(1, "ulimit -f");
    assert_eq!(fs::read(&path).unwrap(), old);
}

#[test]
fn trim_gives_memory_back() {
    let mut daemon = Daemon::start("control=on,trim=off");
    daemon.order(b'g');
    daemon.order(b'e');
    let resident = || daemon.statistics()["sum"]["resident_bytes"].as_u64();
    assert!(resident() > Some(19 << 20));
    assert!(daemon.ctl(&["trim"]).quiet().contains("went back"));
    assert!(resident() < Some(5 << 20));
    assert!(daemon.ctl(&["trim"]).quiet().contains("nothing"));
}

#[test]
fn verify_fails_on_damage_and_explains_an_abort() {
    let mut daemon = Daemon::start("control=on");
    assert_eq!(daemon.ctl(&["verify"]).quiet(), "No damage.\n");
    daemon.order(b'o');
    let found = daemon.ctl(&["verify"]);
    assert_eq!(found.status, Some(1));
    assert!(found.stdout.starts_with("Damaged blocks: 1."), "{found:?}");
    assert!(daemon.stderr().contains("moat: corruption continued"));

    daemon.ctl(&["set", "on_error=abort"]).quiet();
    daemon.ctl(&["verify"]).refused(1, "on_error=abort");
    assert_eq!(daemon.child.wait().unwrap().signal(), Some(libc::SIGABRT));
}

#[test]
fn a_test_report_arrives_where_real_ones_do_and_ranks_below_them() {
    let mut daemon = Daemon::start("control=on,report_format=json");
    let sent = daemon.ctl(&["test-report"]).quiet();
    assert_eq!(sent, "Sent, with report=stderr\n");
    daemon.order(b'd');
    let summary = daemon.moat(&["report", "stderr"]).outcome().quiet();
    assert!(summary.contains("#1 double-free"), "{summary}");
    assert!(summary.contains("#2 test"), "{summary}");
    assert!(summary.contains("Nothing is wrong"), "{summary}");

    daemon.ctl(&["set", "report=none"]).quiet();
    daemon.ctl(&["test-report"]).refused(1, "report=none");
}
