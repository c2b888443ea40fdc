//! The table, JSON, the flame graph and the pprof file.

use std::fs;

use serde_json::Value;

use crate::support::{Finish, Site};
use crate::{line_of, MIB, SAMPLE};

/// The text of each box's tooltip. Parsing also shows that the file is XML.
fn tooltips(site: &Site) -> Vec<String> {
    let svg = fs::read_to_string(site.path("graph.svg")).unwrap();
    let options = roxmltree::ParsingOptions {
        allow_dtd: true,
        ..Default::default()
    };
    let document = roxmltree::Document::parse_with_options(&svg, options).unwrap();
    let titles = document
        .descendants()
        .filter(|node| node.has_tag_name("title"));
    titles.map(|node| node.text().unwrap().to_owned()).collect()
}

fn pprof(site: &Site, arguments: &[&str]) -> String {
    let mut command = site.command("go");
    command
        .args(["tool", "pprof"])
        .args(arguments)
        .arg("heap.pb.gz");
    command.outcome().quiet()
}

/// Later versions may add fields.
fn assert_keeps(now: &Value, kept: &Value) {
    match kept {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(name, kept)| assert_keeps(&now[name], kept)),
        Value::Array(items) => {
            assert_eq!(now.as_array().unwrap().len(), items.len());
            items
                .iter()
                .enumerate()
                .for_each(|(index, kept)| assert_keeps(&now[index], kept));
        }
        _ => assert_eq!(now, kept),
    }
}

#[test]
fn version_1_is_read_and_its_json_keeps_every_field() {
    let site = Site::new();
    let text = site.profile(&[SAMPLE, "--top", "2"]).outcome().quiet();
    assert_eq!(text, include_str!("version_1.txt"));
    let kept = serde_json::from_str(include_str!("version_1.json")).unwrap();
    assert_keeps(&site.summary(&[SAMPLE]), &kept);
}

#[test]
fn go_tool_pprof_shows_each_measure_by_line() {
    let site = Site::with_workload();
    let summary = site.summary(&["--pprof", "heap.pb.gz", "--", "./workload", "phases"]);
    let churn = summary["lines"][0]["total"]["blocks"].to_string();
    let cases: [(&[&str], _, _); 3] = [
        (&["-unit=B"], format!("{}B", 32 * MIB), "the spike"),
        (
            &["-unit=B", "-inuse_space"],
            format!("{}B", 3 * MIB),
            "the wrapper",
        ),
        (&["-alloc_objects"], churn, "the churn"),
    ];
    for (flags, amount, comment) in cases {
        let top = pprof(&site, &[&["-top", "-lines"], flags].concat());
        let mut rows = top.lines().skip_while(|line| !line.contains("flat%"));
        let first = rows.nth(1).unwrap().trim();
        assert!(first.starts_with(&format!("{amount} ")), "{top}");
        assert!(
            first.ends_with(&format!("workload.c:{}", line_of(comment))),
            "{top}"
        );
    }
}

#[test]
fn the_flame_graph_has_a_box_for_each_frame_of_the_chosen_measure() {
    let site = Site::with_workload();
    let arguments = ["--flame-graph", "graph.svg", "--measure", "exit"];
    let mut command = site.profile(&arguments);
    command
        .args(["--", "./workload", "phases"])
        .outcome()
        .quiet();
    let boxes = tooltips(&site);
    assert_eq!(boxes.len(), 4, "{boxes:?}");
    let line = line_of("the wrapper");
    let wanted = format!("wrapper (workload.c:{line}) (3,145,728 bytes, 100.00%)");
    assert!(boxes.contains(&wanted), "{boxes:?}");

    site.profile(&arguments)
        .args(["--", "./workload"])
        .outcome()
        .quiet();
    assert!(tooltips(&site).is_empty());
    let svg = fs::read_to_string(site.path("graph.svg")).unwrap();
    assert!(svg.contains("Memory at exit: none"), "{svg}");
}

#[test]
fn odd_names_stay_text() {
    let site = Site::new();
    let source = r#"#include <stdlib.h>
#line 5 "<script>a;b]]>&\"\n\033\xef\xbf\xbf 12"
int main(void) { return malloc(1 << 20) == NULL; }"#;
    site.write("odd.c", source, "644");
    site.compile("odd.c", "odd");
    let mut command = site.profile(&["--flame-graph", "graph.svg", "--pprof", "heap.pb.gz"]);
    let table = command.args(["--", "./odd"]).outcome().quiet();
    let escaped = r#"<script>a;b]]>&"\n\u{1b}"#;
    assert!(table.contains(escaped), "{table}");
    assert!(pprof(&site, &["-raw"]).contains(escaped));
    let name = escaped.replace(';', "\u{ff1b}");
    let wanted = format!(r"main ({name}\u{{ffff}} 12:5) (1,048,576 bytes, 100.00%)");
    let boxes = tooltips(&site);
    assert!(boxes.len() == 2 && boxes.contains(&wanted), "{boxes:?}");
}

#[test]
fn a_bad_output_is_refused_at_once_and_a_full_one_costs_no_other() {
    let site = Site::new();
    let run = |outputs: &[&str]| site.profile(outputs).args(["--", "echo", "ran"]).outcome();
    run(&["--pprof", "no/folder"]).refused(1, "cannot write no/folder");
    run(&["--pprof", "one", "--flame-graph", "one"]).refused(2, "two outputs");
    let outcome = site.profile(&[SAMPLE, "--pprof", "/dev/full"]).outcome();
    assert_eq!(outcome.status, Some(1));
    assert!(
        outcome.stderr.contains("/dev/full: No space left"),
        "{outcome:?}"
    );
    assert!(outcome.stdout.contains("Memory at the peak"), "{outcome:?}");
}
