//! `--from` and `--compare`, on a sample of version 1 whose figures can be worked out by hand.

use super::*;

fn redraw(text: &str) -> Value {
    let site = Site::new();
    site.put("in.json", text);
    serde_json::from_str(&site.bench("--from in.json --json -").outcome().quiet()).unwrap()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    let error = found.as_f64().unwrap() / expected - 1.0;
    assert!(error.abs() < 0.001, "{found} is not {expected}");
}

#[test]
fn version_1_is_drawn_as_it_was_even_with_unknown_fields() {
    let site = Site::new();
    let extended = SAMPLE
        .replace("{\"", "{\"later\":[1],\"")
        .replace("\"later\":[1],\"p99", "\"p99");
    for text in [SAMPLE, &extended] {
        site.put("in.json", text);
        assert_eq!(
            site.bench("--from in.json").outcome().quiet(),
            include_str!("version_1.txt")
        );
    }
}

#[test]
fn ratios_are_paired_by_round() {
    let saved = redraw(SAMPLE);
    let time = |allocator| &of(&saved["summary"]["rows"], allocator)["measures"]["wall_seconds"];
    // The peer takes half of glibc's time in each round, though the rounds differ twofold.
    assert_near(&time("peer")["to_glibc"]["interval"][0], 0.5);
    assert_near(&time("peer")["to_glibc"]["interval"][1], 0.5);
    // Moat's ratios are 1/2, 1 and 2.
    assert_near(&time("moat")["to_glibc"]["ratio"], 1.0);
    assert_near(&time("moat")["to_glibc"]["interval"][1], 5.595);
    assert_near(&time("moat")["to_best"]["ratio"], 2.0);
    assert_eq!(time("moat")["best"], "peer");
}

#[test]
fn the_score_is_scaled_by_the_slowest_run_on_any_allocator() {
    let saved = redraw(SAMPLE);
    // glibc's middle run has 6 samples that sum to 44 MiB, and ends at 4. Moat's slowest has 16.
    let expected = (44.0 + 4.0 * 6.0 / 3.0) / (16.0 + 6.0 / 3.0) * f64::from(1 << 20);
    assert_near(
        &of(&saved["summary"]["rows"], "glibc")["measures"]["score_bytes"]["median"],
        expected,
    );
}

#[test]
fn a_geometric_mean_is_over_the_same_workloads_for_all_or_is_not_given() {
    let groups = &redraw(SAMPLE)["summary"]["groups"];
    let time = &of(groups, "moat")["measures"]["wall_seconds"];
    assert_near(&time["to_glibc"]["ratio"], 0.5);
    assert_eq!(time["best"], "glibc");
    assert_eq!(of(groups, "peer")["missing"][0], "index");
    assert_eq!(of(groups, "peer")["measures"], serde_json::json!({}));

    let run = r#""index","allocator":"glibc","round":3,"outcome":"#;
    let failed = SAMPLE.replace(&format!("{run}\"ok\""), &format!("{run}\"a-later-kind\""));
    let groups = &redraw(&failed)["summary"]["groups"];
    assert_eq!(of(groups, "moat")["workloads"], serde_json::json!(["sort"]));
    assert_near(
        &of(groups, "peer")["measures"]["wall_seconds"]["to_glibc"]["ratio"],
        0.5,
    );
}

#[test]
fn a_race_is_redrawn_as_it_was_first_drawn() {
    let site = Site::new();
    let (ended, _) = site.race_script(
        "--runs 3 --markdown first.md --html first.html",
        "sleep 0.03",
    );
    let again = site
        .bench("--from out.json --markdown again.md --html again.html")
        .outcome();
    assert_eq!(ended.quiet(), again.quiet());
    assert_eq!(site.read("first.md"), site.read("again.md"));
    assert_eq!(site.read("first.html"), site.read("again.html"));
}

#[test]
fn a_damaged_file_is_named_with_its_fault() {
    let site = Site::new();
    let damage = [
        (SAMPLE[..2000].to_owned(), "EOF while parsing"),
        (String::new(), "not a whole result"),
        (r#"{"version":2}"#.to_owned(), "has version 2"),
        (
            SAMPLE.replacen(r#""allocator":"peer""#, r#""allocator":"who""#, 1),
            "runs[1], sort on who",
        ),
        (SAMPLE.replace(r#""round":2"#, r#""round":1"#), "twice"),
        (SAMPLE.replace(":0.06,", ":-0.06,"), "out of range"),
    ];
    for (text, words) in damage {
        site.put("in.json", &text);
        site.bench("--from in.json").outcome().refused(1, words);
    }
}

#[test]
fn a_comparison_shows_changes_failures_and_another_machine() {
    let site = Site::new();
    let mut new: Value = serde_json::from_str(SAMPLE).unwrap();
    new["machine"]["cores"] = 64.into();
    for run in new["runs"].as_array_mut().unwrap() {
        let factor = if run["allocator"] == "moat" { 3.0 } else { 2.0 };
        run["wall_seconds"] = (run["wall_seconds"].as_f64().unwrap() * factor).into();
    }
    site.put("old.json", SAMPLE);
    site.put("new.json", &new.to_string());
    let text = site
        .bench("--compare old.json new.json --json out.json")
        .outcome()
        .quiet();
    for words in [
        "cores was 2, and is 64",
        "old: crash; new: crash",
        "3.000 (3.000-3.000)  1.500 (1.500-1.500)",
    ] {
        assert!(text.contains(words), "{text}");
    }
    let change = site.json("out.json");
    assert_near(
        &of(&change["groups"], "moat")["measures"]["wall_seconds"]["ratio"],
        3.0,
    );
    // Each side's logarithms have a deviation of ln 2 * 1.5008, in three runs.
    assert_near(
        &of(&change["rows"], "moat")["measures"]["wall_seconds"]["interval"][1],
        31.72,
    );
    assert!(!site
        .bench("--compare old.json old.json")
        .outcome()
        .quiet()
        .contains("Warning"));

    site.put(
        "new.json",
        &SAMPLE.replace("sort", "a").replace("index", "b"),
    );
    site.bench("--compare old.json new.json")
        .outcome()
        .refused(1, "in common");
}

fn compare_sample_with(new: &str) -> (String, Value) {
    let site = Site::new();
    site.put("old.json", SAMPLE);
    site.put("new.json", new);
    let ended = site
        .bench("--compare old.json new.json --json out.json")
        .outcome();
    (ended.quiet(), site.json("out.json"))
}

#[test]
fn a_comparison_warns_of_another_library_under_one_name() {
    let mut new: Value = serde_json::from_str(SAMPLE).unwrap();
    new["allocators"][1]["library"] = "/other.so".into();
    let (text, _) = compare_sample_with(&new.to_string());
    assert!(text.contains("Warning: The library of peer was "), "{text}");
    assert!(text.contains("and is /other.so."), "{text}");
}

#[test]
fn rows_that_one_side_lacks_get_one_line() {
    let (text, change) =
        compare_sample_with(&SAMPLE.replace("index", "scan").replace("peer", "rival"));
    assert!(
        text.contains("\nOnly in the old: peer, index. Only in the new: rival, scan.\n"),
        "{text}"
    );
    assert!(!text.contains("not run"), "{text}");
    assert_eq!(list(&change["rows"]).len(), 3);
    assert_eq!(list(&change["groups"]).len(), 2);
}

#[test]
fn a_dash_is_standard_input() {
    let site = Site::new();
    site.put("in.json", SAMPLE);
    site.tool("sh", &["-c", "cat in.json | bin/moat bench --from - >out"]);
    assert_eq!(site.read("out"), include_str!("version_1.txt"));
}

#[test]
fn the_terminal_shows_the_spread_of_final_memory() {
    let site = Site::new();
    let mut saved: Value = serde_json::from_str(SAMPLE).unwrap();
    for run in saved["runs"].as_array_mut().unwrap() {
        run["final_rss_bytes"] = (run["round"].as_u64().unwrap() << 20).into();
    }
    site.put("in.json", &saved.to_string());
    let text = site.bench("--from in.json").outcome().quiet();
    assert!(text.contains("2.00 MiB  50%"), "{text}");
}
