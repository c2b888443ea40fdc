//! Whether the figures are true.

use std::collections::HashMap;

use serde_json::{json, Value};

use crate::support::{Finish, Site};
use crate::{line_of, MIB};

/// The sampler then chooses the same blocks in every run of a program with one thread.
const SEEDED: [&str; 2] = ["-o", "random=off"];

fn row<'a>(summary: &'a Value, comment: &str) -> &'a Value {
    let mut rows = summary["lines"].as_array().unwrap().iter();
    let found = rows.find(|row| row["stack"][0]["line"] == line_of(comment));
    found.unwrap_or_else(|| panic!("{comment} is not in {summary}"))
}

fn bytes(row: &Value) -> Value {
    json!(["peak", "exit", "total"].map(|when| &row[when]["bytes"]))
}

#[track_caller]
fn assert_within_5_percent(estimate: &Value, truth: &Value, what: &str) {
    let ratio = estimate.as_f64().unwrap() / truth.as_f64().unwrap();
    assert!(
        (0.95..=1.05).contains(&ratio),
        "{what}: {estimate} for {truth}"
    );
}

#[test]
fn each_line_has_its_own_peak_exit_total_and_short_lives() {
    let site = Site::with_workload();
    let arguments = ["--short-lived", "600000000", "--", "./workload", "phases"];
    let summary = site.summary(&[&SEEDED[..], &arguments].concat());
    assert_eq!(
        bytes(row(&summary, "the spike")),
        json!([32 * MIB, 0, 32 * MIB])
    );
    let kept = row(&summary, "the wrapper");
    assert_eq!(bytes(kept), json!([0, 3 * MIB, 3 * MIB]));
    assert_eq!(kept["short_lived"]["blocks"], 0);
    let churn = row(&summary, "the churn");
    assert_eq!(churn, &summary["lines"][0]);
    assert_within_5_percent(&churn["total"]["blocks"], &json!(50000), "calls");
    assert_eq!(churn["short_lived"], churn["total"]);
}

#[test]
fn the_estimates_are_within_5_percent_of_a_full_trace() {
    let site = Site::with_workload();
    let mut calls = 0;
    for seed in ["1", "2", "3"] {
        let run =
            |mode: &[&str]| site.summary(&[mode, &["--", "./workload", "mix", seed]].concat());
        let (truth, estimate) = (run(&["--exact"]), run(&SEEDED));
        assert_eq!(
            json!([truth["exact"], estimate["exact"]]),
            json!([true, false])
        );
        assert_eq!(truth["total"]["blocks"], 100_001);
        assert!(estimate["samples"].as_u64().unwrap() < 10_000);
        assert_within_5_percent(
            &estimate["total"]["bytes"],
            &truth["total"]["bytes"],
            "bytes",
        );
        calls += estimate["total"]["blocks"].as_u64().unwrap();
        for when in ["peak", "exit"] {
            let [guess, margin] =
                ["bytes", "margin"].map(|of| estimate[when][of].as_u64().unwrap());
            let truth = truth[when]["bytes"].as_u64().unwrap();
            assert!(
                guess.abs_diff(truth) <= margin && margin < truth / 10,
                "{when}: {guess}"
            );
        }
    }
    // With sizes so varied, the count of one short run has a standard error of 2.5%.
    assert_within_5_percent(&json!(calls), &json!(3 * 100_001), "calls");
}

#[test]
fn the_exact_figures_are_those_of_the_calls_that_moat_trace_prints() {
    let site = Site::with_workload();
    site.tool(
        &site.path("bin/moat"),
        &["trace", "--save", "run", "--", "./workload", "mix", "1"],
    );
    let mut command = site.command(site.path("bin/moat"));
    command.args(["trace", "run", "--format", "json", "--depth", "0"]);
    let mut sizes = HashMap::new();
    let (mut peak, mut live, mut total) = (0, 0, 0);
    for line in command.outcome().quiet().lines() {
        let call: Value = serde_json::from_str(line).unwrap();
        if let Some(pointer) = call["pointer"].as_str() {
            live -= sizes.remove(pointer).unwrap();
        }
        if let Some(result) = call["result"].as_str() {
            let size = call["size"].as_u64().unwrap();
            sizes.insert(result.to_owned(), size);
            (live, total) = (live + size, total + size);
            peak = live.max(peak);
        }
    }
    assert!(total > 90 * MIB);
    assert_eq!(bytes(&site.summary(&["run"])), json!([peak, live, total]));
}

#[test]
fn random_off_repeats_the_samples_and_the_default_does_not() {
    let site = Site::with_workload();
    let total = |mode: &[&str]| {
        let summary = site.summary(&[mode, &["--", "./workload", "mix", "1"]].concat());
        summary["total"].clone()
    };
    assert_eq!(total(&SEEDED), total(&SEEDED));
    assert_ne!(total(&[]), total(&[]));
}

#[test]
fn a_wrapper_can_be_skipped_or_told_apart_by_its_caller() {
    let site = Site::with_workload();
    let skipped = site.summary(&["--skip", "wrapper", "--", "./workload", "phases"]);
    assert_eq!(row(&skipped, "the kept")["exit"]["bytes"], 3 * MIB);
    let deeper = site.summary(&["--depth", "2", "--", "./workload", "phases"]);
    assert_eq!(
        row(&deeper, "the wrapper")["stack"][1]["line"],
        line_of("the kept")
    );
}

#[test]
fn fork_and_exec_are_followed_and_a_saved_profile_is_the_same_again() {
    let site = Site::with_workload();
    let saving = ["--save", "run", "--", "./workload", "family"];
    let first = site.profile(&saving).outcome();
    assert_eq!(first.stderr, "moat: the recording is in run\n");
    // The table of processes is sorted, so the order of their files does not show.
    assert_eq!(site.profile(&["run"]).outcome().quiet(), first.stdout);

    let summary = site.summary(&["run"]);
    let processes = summary["processes"].as_array().unwrap();
    let with_peak = |peak: u64| {
        processes
            .iter()
            .find(|one| one["peak"]["bytes"] == peak)
            .unwrap()
    };
    let [parent, forked, replaced] = [1, 2, 32].map(|peak| with_peak(peak * MIB));
    assert_eq!(bytes(forked), json!([2 * MIB, 2 * MIB, 2 * MIB]));
    assert_eq!(forked["parent"], parent["pid"]);
    assert_eq!(forked["pid"], replaced["pid"]);
    assert_eq!(summary["peak"]["bytes"], 35 * MIB);

    let alone = site.summary(&["run", "--pid", &parent["pid"].to_string()]);
    assert_eq!(bytes(&alone), json!([MIB, MIB, MIB]));
    let absent = site.profile(&["run", "--pid", "0"]).outcome();
    absent.refused(1, "no process 0");
}
