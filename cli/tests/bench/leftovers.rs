//! Nothing of one run is there to disturb the next.

use std::os::unix::process::CommandExt;

use super::*;

const NOBODY: u32 = 65534;

/// Whatever was left running still holds the lock, and outlasts the wait for it.
fn assert_released(site: &Site) {
    site.tool("flock", &["--wait", "30", "lock", "true"]);
}

#[test]
fn what_a_client_started_ends_with_the_run() {
    let tables = r#"[[workload]]
        name = "server"
        command = ["true"]
        client = ["sh", "-c", "exec 9>{suite}/lock; flock -s 9; sleep 60 &"]"#;
    let site = Site::new();
    site.race_suite("-a glibc --runs 1", tables).0.quiet();
    assert_released(&site);
}

#[test]
fn a_daemon_that_is_still_forking_ends_with_the_run() {
    let script = r#"exec 9>lock; flock -s 9
        hop() { if [ $1 -gt 0 ]; then hop $(($1 - 1)) & else exec sleep 60; fi; }
        hop 100"#;
    let site = Site::new();
    site.race_script("--runs 3", script).0.quiet();
    assert_released(&site);
}

#[test]
fn a_signal_to_the_commands_group_spares_the_race() {
    let site = Site::new();
    let mut command = site.bench("-a glibc --runs 1 -- sh -c");
    command.arg("trap '' TERM; kill 0").process_group(0);
    command.outcome().quiet();
}

#[test]
fn a_run_ends_with_a_race_that_is_killed() {
    let site = Site::new();
    let script = format!("exec 9>lock; flock 9; {FIND_MOAT}; kill -KILL $moat; sleep 60; true");
    let mut command = site.bench("-a glibc --runs 1 -- sh -c");
    command.arg(script).env("TMPDIR", site.path(""));
    assert_eq!(command.outcome().status, None);
    assert_released(&site);
}

#[test]
fn a_read_only_folder_is_cleared_away() {
    let site = Site::new();
    site.put(
        "suite.toml",
        "version = 1
        [[workload]]
        name = 'cache'
        command = ['sh', '-c', 'mkdir a a/b && ln -s {suite}/kept a/link && chmod 0 a/b a .']",
    );
    site.tool("mkdir", &["-m", "555", "kept"]);
    let mut command = site.bench("-a glibc --runs 1 --suite suite.toml");
    if rustix::process::geteuid().is_root() {
        site.tool("chown", &[&NOBODY.to_string(), ".", "kept"]);
        command.uid(NOBODY).gid(NOBODY);
    }
    command.env("TMPDIR", site.path("")).outcome().quiet();
    let mode = site.command("stat").args(["-c%a", "kept"]).outcome();
    assert_eq!(mode.quiet(), "555\n");
}
