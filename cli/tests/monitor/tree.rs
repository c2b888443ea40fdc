//! What counts, and that it counts once.

use std::io::Write;

use crate::support::*;

/// A row from while the command holds still.
fn held(command: &[&str]) -> (Site, Row) {
    let site = Site::with_subject();
    let mut monitor = site.start(command);
    await_ready(&mut monitor);
    let row = site.fresh_row();
    finish(monitor);
    (site, row)
}

#[test]
fn a_peak_between_samples_counts_and_is_not_the_final_memory() {
    let site = Site::with_subject();
    let mut monitor = spawn(&mut site.monitor(&["./subject", "spike"]));
    await_ready(&mut monitor);
    site.fresh_row();
    finish(monitor);
    assert_blocks(site.figure("peak_rss_bytes"), 1.0);
    assert_blocks(site.figure("final_rss_bytes"), 0.0);
}

#[test]
fn tearing_down_is_not_the_final_memory() {
    let (site, _) = held(&["./subject", "hold"]);
    assert_blocks(site.figure("final_rss_bytes"), 1.0);
}

#[test]
fn a_small_program_is_not_given_moats_size() {
    let site = Site::with_subject();
    let output = site.run(&["sh", "-c", "grep VmHWM /proc/$PPID/status"]);
    let line = String::from_utf8(output.stdout).unwrap();
    let moat_kibibytes: f64 = line.split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!(site.run(&["--overwrite", "./subject"]).status.success());
    let peak = site.figure("peak_rss_bytes");
    assert!(
        peak > 0.0 && peak < moat_kibibytes * 1024.0 * 0.75,
        "{peak} {line}"
    );
}

#[test]
fn shared_pages_count_twice_as_resident_and_once_as_proportional() {
    let site = Site::with_subject();
    let mut monitor = site.start(&["./subject", "share"]);
    await_ready(&mut monitor);
    let since = site.fresh_row()["seconds"];
    let row = site.wait_for_row(|row| row["seconds"] >= since && row.contains_key("pss_bytes"));
    finish(monitor);
    assert_blocks(row["rss_bytes"], 2.0);
    assert_blocks(row["pss_bytes"], 1.0);
    assert_blocks(site.figure("peak_rss_bytes"), 2.0);
}

#[test]
fn a_vforked_child_adds_no_memory() {
    let (_, row) = held(&["./subject", "vfork"]);
    assert_eq!(row["processes"], 2.0);
    assert_blocks(row["rss_bytes"], 1.0);
}

#[test]
fn a_child_of_another_thread_counts() {
    let (_, row) = held(&["./subject", "thread-forks"]);
    assert_eq!((row["processes"], row["threads"]), (2.0, 3.0));
    assert_blocks(row["rss_bytes"], 1.0);
}

#[test]
fn a_daemon_counts() {
    let (_, row) = held(&["sh", "-c", "exec 3<&0; (setsid ./subject hold <&3 &); cat"]);
    assert_blocks(row["rss_bytes"], 1.0);
}

#[test]
fn a_process_whose_first_thread_has_ended_counts() {
    let (_, row) = held(&["./subject", "first-thread-ends"]);
    assert_blocks(row["rss_bytes"], 1.0);
}

#[test]
fn the_switches_of_every_thread_count() {
    let (_, row) = held(&["./subject", "thread-naps"]);
    assert!(
        row["voluntary_switches"] + row["involuntary_switches"] >= 150.0,
        "{row:?}"
    );
}

#[test]
fn reaped_children_count_once_and_totals_never_fall() {
    let site = Site::with_subject();
    let mut monitor = site.start(&["./subject", "burn"]);
    monitor.stdin.as_ref().unwrap().write_all(b"\n\n").unwrap();
    await_ready(&mut monitor);
    await_ready(&mut monitor);
    let sampled = site.fresh_row()["cpu_seconds"];
    finish(monitor);
    // Eight processes of 50 ms. /proc rounds down to 10 ms, twice.
    assert!((0.38..0.6).contains(&sampled), "{sampled}");
    assert!((0.399..0.6).contains(&site.figure("cpu_seconds")));
    for pair in site.rows().windows(2) {
        for name in [
            "seconds",
            "cpu_seconds",
            "minor_faults",
            "voluntary_switches",
        ] {
            assert!(pair[0][name] <= pair[1][name], "{name}: {pair:?}");
        }
    }
}

#[test]
fn a_child_that_nobody_reaps_counts() {
    let (site, _) = held(&["./subject", "unreaped"]);
    assert!(site.figure("cpu_seconds") >= 0.099, "{}", site.summary());
}

#[test]
fn the_watch_ends_with_the_command_and_says_what_is_left() {
    let site = Site::with_subject();
    let script = "exec 3<&0; mkfifo up; ./subject hold <&3 >up & read line <up";
    let mut monitor = site.start(&["sh", "-c", script]);
    let input = monitor.stdin.take();
    assert!(monitor.wait().unwrap().success());
    assert_eq!(site.summary()["processes_left"], 1);
    assert_blocks(site.figure("peak_rss_bytes"), 1.0);
    drop(input);
    assert!(finish(monitor).contains("1 more still ran"));
}

#[test]
fn disk_traffic_is_what_the_kernel_charged_the_children() {
    // A folder in memory, as /tmp may be, has no disk traffic.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let script = "head -c 4000000 /dev/zero >\"$0/file\"; grep ^write_bytes /proc/$$/io";
    let site = Site::new();
    let output = site.run(&["sh", "-c", script, folder.path().to_str().unwrap()]);
    let line = String::from_utf8(output.stdout).unwrap();
    let charged: f64 = line["write_bytes:".len()..].trim().parse().unwrap();
    assert!((charged..charged + 1e6).contains(&site.figure("disk_written_bytes")));
}
