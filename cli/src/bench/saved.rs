//! Writing results as JSON, and reading them back.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::results::{Results, Run, FLOOR, UNTIMED};
use super::summary::Summary;
use super::{figures, files, MOST_ALLOCATORS, MOST_WORKLOADS};

pub const VERSION: u64 = 1;
const STANDARD_INPUT: &str = "-";
const LARGEST_FILE_MIB: u64 = 512;
/// Thirty years. Beyond some such limit, sums and squares are no longer numbers.
const MOST_SECONDS: f64 = 1e9;

pub fn json(results: &Results, summary: &Summary) -> String {
    #[derive(Serialize)]
    struct Saved<'a> {
        version: u64,
        #[serde(flatten)]
        results: &'a Results,
        summary: &'a Summary<'a>,
    }
    to_line(&Saved {
        version: VERSION,
        results,
        summary,
    })
}

pub fn to_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string") + "\n"
}

pub fn read(path: &Path) -> Result<Results, String> {
    let (name, text) = match path.as_os_str() == STANDARD_INPUT {
        true => (
            "standard input".into(),
            files::read_text_from(io::stdin(), LARGEST_FILE_MIB),
        ),
        false => (
            path.to_string_lossy(),
            files::read_text(path, LARGEST_FILE_MIB),
        ),
    };
    let results = text.and_then(|text| parse(&text));
    results.map_err(|problem| format!("{name}: {problem}"))
}

/// The summary in the file is not read: it follows from the runs.
fn parse(text: &str) -> Result<Results, String> {
    #[derive(Deserialize)]
    struct Head {
        version: u64,
    }
    let damaged = |error| format!("not a whole result of moat bench: {error}");
    let Head { version } = serde_json::from_str(text).map_err(damaged)?;
    if version != VERSION {
        return Err(format!(
            "it has version {version}, and this moat reads version {VERSION}"
        ));
    }
    let results = serde_json::from_str(text).map_err(damaged)?;
    check(&results).map_err(|problem| format!("damaged: {problem}"))?;
    Ok(results)
}

fn check(results: &Results) -> Result<(), String> {
    if !(1e-6..=MOST_SECONDS).contains(&results.sample_interval_seconds) {
        return Err("sample_interval_seconds is out of range".to_owned());
    }
    let names = results.allocators.iter().map(|allocator| &*allocator.name);
    check_names("allocators", names.collect(), MOST_ALLOCATORS)?;
    if results
        .allocators
        .iter()
        .any(|allocator| allocator.name == FLOOR)
    {
        return Err(format!("an allocator is named '{FLOOR}'"));
    }
    let names = results.workloads.iter().map(|workload| &*workload.name);
    check_names("workloads", names.collect(), MOST_WORKLOADS)?;

    let mut rows = BTreeSet::new();
    for workload in &results.workloads {
        rows.extend(
            results
                .rows(workload)
                .into_iter()
                .map(|row| (&*workload.name, row)),
        );
    }
    let mut seen = BTreeSet::new();
    for (index, run) in results.runs.iter().enumerate() {
        let row = (&*run.workload, &*run.allocator);
        let problem = if !rows.contains(&row) {
            "its workload or allocator is not listed"
        } else if run.round != UNTIMED && !seen.insert((row, run.round)) {
            "its round is there twice"
        } else if !is_in_range(run) {
            "a number is out of range"
        } else {
            continue;
        };
        return Err(format!("runs[{index}], {} on {}: {problem}", row.0, row.1));
    }
    Ok(())
}

fn check_names(kind: &str, names: Vec<&str>, most: usize) -> Result<(), String> {
    if names.is_empty() || names.len() > most {
        return Err(format!("there must be 1 to {most} {kind}"));
    }
    let mut seen = BTreeSet::new();
    match names.into_iter().find(|name| !seen.insert(*name)) {
        Some(name) => Err(format!("two {kind} are named '{name}'")),
        None => Ok(()),
    }
}

fn is_in_range(run: &Run) -> bool {
    let is_time = |seconds| (0.0..=MOST_SECONDS).contains(seconds);
    is_time(&run.wall_seconds)
        && is_time(&run.cpu_seconds)
        && run.figures.len() <= figures::MOST
        && run
            .figures
            .values()
            .all(|value| figures::is_in_range(*value))
}

#[cfg(test)]
mod tests {
    use super::super::{mutate, pages, Change};
    use super::*;

    #[test]
    fn a_mutated_file_is_refused_or_drawn() {
        let sample = include_str!("../../tests/bench/version_1.json");
        let original = parse(sample).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let mut drawn = 0;
        for _ in 0..200 {
            let Ok(results) = parse(&mutate(sample, &mut random)) else {
                continue;
            };
            let summary = Summary::new(&results);
            assert!(parse(&json(&results, &summary)).is_ok());
            let text = pages::html(&pages::full(&summary))
                + &pages::text(&pages::brief(&summary))
                + &pages::text(&pages::change(&Change::new(&original, &results)));
            assert!(!text.contains("NaN"), "{text}");
            drawn += 1;
        }
        assert!((10..190).contains(&drawn), "{drawn}");
    }
}
