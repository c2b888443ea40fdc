//! The statistics, for people.

use indicatif::HumanBytes;

use super::statistics::{Heap, Statistics, Usage};
use crate::message::escape_controls;

const BAR_WIDTH: f64 = 32.0;
const LEGEND: &str = "# used  + resident, not used  . not resident";

pub fn chart(statistics: &Statistics) -> String {
    let sum = &statistics.sum;
    let mut lines = vec![format!(
        "Process {} ({}): {} used, {} resident, {} in total; {} of metadata",
        statistics.pid,
        statistics.program,
        HumanBytes(sum.used_bytes),
        HumanBytes(sum.resident_bytes),
        HumanBytes(sum.total_bytes),
        HumanBytes(statistics.metadata_bytes),
    )];
    for heap in &statistics.heaps {
        lines.push(String::new());
        add_heap(&mut lines, heap);
    }
    lines.push(String::new());
    add_violations(&mut lines, statistics);
    let clean = |line: &String| escape_controls(line.trim_end()) + "\n";
    lines.iter().map(clean).collect()
}

fn add_heap(lines: &mut Vec<String>, heap: &Heap) {
    lines.push(match heap.id {
        0 => "The default heap".into(),
        id => format!("Heap {id}, \"{}\"", heap.name),
    });
    let titles = ["class", "blocks", "used", "resident", "total", "frag."];
    lines.push(columns(titles.map(String::from), LEGEND));
    let largest = heap.rows().map(|(_, usage)| usage.total_bytes).max();
    for (name, usage) in heap.rows().filter(|(_, usage)| usage.total_bytes != 0) {
        lines.push(row(name, usage, &bar(usage, largest.unwrap_or(1))));
    }
    lines.push(row("all".into(), &heap.sum, ""));
}

fn row(name: String, usage: &Usage, bar: &str) -> String {
    let cells = [
        name,
        usage.blocks.to_string(),
        HumanBytes(usage.used_bytes).to_string(),
        HumanBytes(usage.resident_bytes).to_string(),
        HumanBytes(usage.total_bytes).to_string(),
        format!("{:.0}%", usage.fragmentation * 100.0),
    ];
    columns(cells, bar)
}

fn columns([name, blocks, used, resident, total, share]: [String; 6], bar: &str) -> String {
    format!("{name:>7} {blocks:>10} {used:>11} {resident:>11} {total:>11} {share:>5}  {bar}")
}

/// Blocks that were never touched are used and not resident. They show as used.
fn bar(usage: &Usage, largest: u64) -> String {
    let width = |bytes: u64| {
        let share = bytes.min(usage.total_bytes) as f64 / largest as f64;
        (share * BAR_WIDTH).round() as usize
    };
    let used = width(usage.used_bytes);
    let resident = width(usage.resident_bytes).max(used);
    let total = width(usage.total_bytes);
    "#".repeat(used) + &"+".repeat(resident - used) + &".".repeat(total - resident)
}

fn add_violations(lines: &mut Vec<String>, statistics: &Statistics) {
    let seen = statistics.violations.iter().filter(|each| each.count != 0);
    let rows: Vec<String> = seen
        .map(|each| format!("{:>10}  {} {}", each.count, each.kind, each.action))
        .collect();
    lines.push(match rows.is_empty() {
        true => "No violations".into(),
        false => "Violations".into(),
    });
    lines.extend(rows);
}
