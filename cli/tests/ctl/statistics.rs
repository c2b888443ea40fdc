//! The numbers of a real heap, in each format.

use std::fs::File;

use serde_json::Value;

use crate::support::Finish;
use crate::Daemon;

const LARGE: u64 = 3 << 20;

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn fullest_class(daemon: &Daemon) -> Value {
    let statistics = daemon.statistics();
    let classes = items(&statistics["heaps"][0]["classes"]).iter();
    let fullest = classes.max_by_key(|class| class["blocks"].as_u64());
    fullest.unwrap().clone()
}

#[test]
fn a_class_counts_its_blocks_and_its_holes() {
    let mut daemon = Daemon::start("control=on");
    daemon.order(b'g');
    let full = fullest_class(&daemon);
    assert_eq!(full["blocks"], 20_000, "{full}");
    assert_eq!(full["used_bytes"], 20_000_000, "{full}");
    assert!(
        full["resident_bytes"].as_u64() >= Some(20_000_000),
        "{full}"
    );
    assert!(full["resident_bytes"].as_u64() <= full["total_bytes"].as_u64());
    assert!(full["fragmentation"].as_f64() < Some(0.15), "{full}");

    daemon.order(b't');
    let thinned = fullest_class(&daemon);
    assert_eq!(thinned["used_bytes"], 5_000_000, "{thinned}");
    let share = thinned["fragmentation"].as_f64().unwrap();
    assert!((0.75..0.8).contains(&share), "{thinned}");
}

#[test]
fn each_live_heap_is_counted_apart() {
    for options in ["control=on", "control=on,sample=1"] {
        let mut daemon = Daemon::start(options);
        daemon.order(b'h');
        let statistics = daemon.statistics();
        let heaps = items(&statistics["heaps"]);
        let names = Vec::from_iter(heaps.iter().map(|heap| heap["name"].as_str().unwrap()));
        let odd = "a\"b\\n\n} 1\x1b[2J";
        assert_eq!(names, ["default", "twin", "twin", odd, "café\u{fffd}"]);
        for heap in &heaps[1..] {
            assert_eq!(heap["sum"]["blocks"], 101, "{heap}");
            assert_eq!(heap["sum"]["used_bytes"], LARGE + 100 * 40, "{heap}");
            assert!(heap["large"]["resident_bytes"].as_u64() >= Some(LARGE));
        }
        assert!(heaps[0]["sum"]["used_bytes"].as_u64() < Some(LARGE));
    }
}

#[test]
fn promtool_accepts_the_metrics_whatever_the_heaps_are_called() {
    let mut daemon = Daemon::start("control=on");
    daemon.order(b'h');
    daemon.order(b'd');
    let metrics = daemon.ctl(&["stats", "--format", "prometheus"]).quiet();
    daemon.site.write("metrics", &metrics, "644");
    let mut check = daemon.site.command("promtool");
    check.stdin(File::open(daemon.site.path("metrics")).unwrap());
    assert_eq!(check.args(["check", "metrics"]).outcome().quiet(), "");

    let process = format!("program=\"subject\",pid=\"{}\"", daemon.pid);
    for line in [
        format!(r#"moat_heap_blocks{{{process},heap="twin",heap_id="2"}} 101"#),
        format!(r#"moat_violations_total{{{process},kind="double-free",action="blocked"}} 3"#),
    ] {
        assert!(metrics.lines().any(|each| each == line), "{line}");
    }
    // promtool lets a repeated series pass, and Prometheus itself does not.
    let samples = metrics.lines().filter(|line| !line.starts_with('#'));
    let mut series = Vec::from_iter(samples.map(|line| line.rsplit_once(' ').unwrap().0));
    series.sort_unstable();
    assert!(series.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn the_chart_shows_heaps_and_violations_and_no_escape() {
    let mut daemon = Daemon::start("control=on");
    assert!(daemon.ctl(&["stats"]).quiet().ends_with("No violations\n"));
    daemon.order(b'h');
    daemon.order(b'd');
    let chart = daemon.ctl(&["statistics"]).quiet();
    assert!(chart.contains("Heap 2, \"twin\"\n"), "{chart}");
    assert!(chart.contains(r"\n} 1\u{1b}[2J"), "{chart}");
    assert!(chart.ends_with(" 3  double-free blocked\n"), "{chart}");
}
