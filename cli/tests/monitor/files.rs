//! What is written, and what is never overwritten.

use std::fs;

use serde_json::{Map, Value};

use crate::support::*;

#[test]
fn every_column_and_field_of_version_1_is_still_written() {
    let site = Site::new();
    let monitor = site.start(&["cat"]);
    site.wait_for_row(|row| row.contains_key("pss_bytes"));
    assert!(finish(monitor).contains("whole network namespace"));

    let header = include_str!("version_1.csv").lines().next().unwrap();
    assert!(site.read("out/samples.csv").starts_with(header));
    assert!(site.rows().iter().all(|row| row["version"] == 1.0));
    let summary = site.summary();
    let sample: Map<String, Value> = serde_json::from_str(include_str!("version_1.json")).unwrap();
    for (name, value) in &sample {
        let kind = summary.get(name).map(std::mem::discriminant);
        assert_eq!(kind, Some(std::mem::discriminant(value)), "{name}");
    }
    let closing = site.rows().pop().unwrap();
    assert_eq!(closing["seconds"], site.figure("wall_seconds"));
    assert_eq!(closing["cpu_seconds"], site.figure("cpu_seconds"));
}

#[test]
fn the_command_line_stays_text() {
    let site = Site::new();
    let word = "</text><script>\"&\x1b\n";
    assert!(site.run(&["true", word]).status.success());
    assert_eq!(site.summary()["command"][1], word);
    for name in [
        "memory", "cpu", "faults", "switches", "threads", "disk", "network",
    ] {
        let svg = site.read(&format!("out/{name}.svg"));
        let document = roxmltree::Document::parse(&svg).unwrap();
        let mut texts = document.descendants().filter_map(|node| node.text());
        assert!(
            texts.any(|text| text.contains("true </text><script>\"&")),
            "{name}"
        );
    }
    assert!(site.read("out/memory.svg").contains("peak "));
}

#[test]
fn an_earlier_result_is_replaced_only_when_asked_and_by_a_command_that_starts() {
    let site = Site::new();
    site.run(&["true"]);
    fs::write(site.path("out/notes"), "mine").unwrap();
    site.tool("sh", &["-c", "echo '#!/no/such' >broken; chmod +x broken"]);
    assert_refused(site.run(&["echo", "ran"]), 1, "--overwrite");
    assert_refused(site.run(&["--overwrite", "./broken"]), 127, "interpreter");
    assert_eq!(site.summary()["command"][0], "true");
    site.run(&["--overwrite", "false"]);
    assert_eq!(site.summary()["command"][0], "false");
    assert_eq!(site.read("out/notes"), "mine");
}

#[test]
fn a_folder_in_use_is_refused() {
    let site = Site::new();
    let monitor = site.start(&["cat"]);
    site.fresh_row();
    assert_refused(site.run(&["--overwrite", "echo", "ran"]), 1, "in use");
    finish(monitor);
}

#[test]
fn the_command_does_not_run_if_there_is_nowhere_to_write() {
    let site = Site::new();
    fs::write(site.path("out"), "mine").unwrap();
    assert_refused(site.run(&["echo", "ran"]), 1, "out is not a folder");
}

#[test]
fn results_that_cannot_be_written_are_an_error() {
    let site = Site::new();
    let monitor = site.start(&["cat"]);
    site.fresh_row();
    fs::remove_dir_all(site.path("out")).unwrap();
    assert_refused(
        monitor.wait_with_output().unwrap(),
        1,
        "cannot write out/summary.json",
    );
}

#[test]
fn the_summary_names_the_folder() {
    let said = String::from_utf8(Site::new().run(&["true"]).stderr).unwrap();
    assert!(said.ends_with("the results are in out\n"), "{said}");
}
