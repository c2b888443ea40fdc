//! The statistics in Prometheus's text format, version 0.0.4.

use std::fmt::Display;

use super::statistics::{Statistics, Usage};
use crate::message::escape_controls;

/// The end of a name, its help, and its value.
type Gauge = (&'static str, &'static str, fn(&Usage) -> f64);

const GAUGES: [Gauge; 7] = [
    ("blocks", "Live blocks", |usage| usage.blocks as f64),
    ("used_bytes", "Bytes asked for by live blocks", |usage| {
        usage.used_bytes as f64
    }),
    ("total_bytes", "Bytes mapped", |usage| {
        usage.total_bytes as f64
    }),
    ("resident_bytes", "Bytes in memory", |usage| {
        usage.resident_bytes as f64
    }),
    (
        "fragmentation_ratio",
        "The share of resident bytes that no block uses",
        |usage| usage.fragmentation,
    ),
    (
        "held_slots",
        "Free slots in threads' caches and quarantines",
        |usage| usage.held_slots as f64,
    ),
    (
        "waiting_slots",
        "Free slots that wait for a sweep",
        |usage| usage.waiting_slots as f64,
    ),
];

struct Page {
    text: String,
    /// The labels of every sample, so that one collector can read many processes.
    process: String,
    family: String,
}

pub fn prometheus(statistics: &Statistics) -> String {
    let program = label_value(&statistics.program);
    let mut page = Page {
        text: String::new(),
        process: format!("program=\"{program}\",pid=\"{}\"", statistics.pid),
        family: String::new(),
    };
    for (name, help, value) in GAUGES {
        page.family(
            &format!("heap_{name}"),
            "gauge",
            &format!("{help}, by heap"),
        );
        for heap in &statistics.heaps {
            let id = heap.id.to_string();
            page.sample(&[("heap", &heap.name), ("heap_id", &id)], value(&heap.sum));
        }
    }
    for (name, help, value) in GAUGES {
        let help = format!("{help}, by size class");
        page.family(&format!("class_{name}"), "gauge", &help);
        for heap in &statistics.heaps {
            let id = heap.id.to_string();
            for (class, usage) in heap.rows() {
                let labels = [("heap", &heap.name), ("heap_id", &id), ("class", &class)];
                page.sample(&labels, value(usage));
            }
        }
    }
    let help = "Bytes mapped for the records of all heaps";
    page.family("metadata_bytes", "gauge", help);
    page.sample(&[], statistics.metadata_bytes);
    let help = "Violations, by kind and by what followed";
    page.family("violations_total", "counter", help);
    for each in &statistics.violations {
        page.sample(
            &[("kind", &each.kind), ("action", &each.action)],
            each.count,
        );
    }
    page.text
}

impl Page {
    fn family(&mut self, name: &str, kind: &str, help: &str) {
        self.family = format!("moat_{name}");
        self.text += &format!("# HELP moat_{name} {help}.\n# TYPE moat_{name} {kind}\n");
    }

    fn sample(&mut self, labels: &[(&str, &String)], value: impl Display) {
        self.text += &format!("{}{{{}", self.family, self.process);
        for (name, text) in labels {
            self.text += &format!(",{name}=\"{}\"", label_value(text));
        }
        self.text += &format!("}} {value}\n");
    }
}

/// The format has no escape for most control characters, so those are spelt out first.
fn label_value(text: &str) -> String {
    let spelt = escape_controls(text);
    spelt.replace('\\', r"\\").replace('"', "\\\"")
}
