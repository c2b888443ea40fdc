//! `--pid`.

use std::io::Write;
use std::os::unix::process::CommandExt;

use crate::support::*;

const NOBODY: u32 = 65534;

#[test]
fn only_what_happens_during_the_watch_counts() {
    let site = Site::with_subject();
    let mut subject = spawn(&mut site.command("./subject", &["burn"]));
    let mut burn = || {
        subject.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
        await_ready(&mut subject);
        subject.id().to_string()
    };
    burn();
    let monitor = site.start(&["--pid", &burn()]);
    site.fresh_row();
    burn();
    site.fresh_row();
    finish(subject);
    finish(monitor);
    assert!(
        (0.17..0.39).contains(&site.figure("cpu_seconds")),
        "{}",
        site.summary()
    );
    assert_eq!(site.summary()["outcome"], "ended");
    assert_eq!(site.summary()["command"][1], "burn");
}

#[test]
fn an_interrupt_ends_the_watch_and_spares_the_tree() {
    let site = Site::with_subject();
    let mut subject = spawn(&mut site.command("./subject", &["thread-forks"]));
    await_ready(&mut subject);
    let monitor = site.start(&["--pid", &subject.id().to_string()]);
    site.fresh_row();
    signal(&monitor, libc::SIGINT);
    finish(monitor);
    assert_eq!(site.summary()["outcome"], "interrupted");
    assert_blocks(site.figure("final_rss_bytes"), 1.0);
    finish(subject);
}

#[test]
fn hidden_figures_are_empty_and_explained() {
    let site = Site::with_subject();
    let mut subject = spawn(&mut site.command("./subject", &["secret"]));
    await_ready(&mut subject);
    site.tool("install", &["-m", "755", MOAT, "moat"]);
    site.tool("chmod", &["777", "."]);
    let pid = subject.id().to_string();
    let mut command = site.command("./moat", &["monitor", "--out", "out", "--pid", &pid]);
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    let monitor = spawn(&mut command);
    assert!(site.fresh_row()["rss_bytes"] > 0.0);
    finish(subject);
    assert!(finish(monitor).contains("another user's"));
    for row in site.rows() {
        assert!(!row.contains_key("pss_bytes") && !row.contains_key("disk_read_bytes"));
    }
    assert!(site.summary()["disk_written_bytes"].is_null());
    assert!(site.read("out/disk.svg").contains("not measured"));
}

#[test]
fn a_missing_process_is_refused() {
    let site = Site::new();
    assert_refused(
        site.run(&["--pid", "2147483647"]),
        1,
        "no process 2147483647",
    );
    assert!(!site.path("out").exists());
}
