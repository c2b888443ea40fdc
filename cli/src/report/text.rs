//! The summary, for people.

use std::collections::BTreeSet;

use serde_json::Value;

use super::frame::Frame;
use super::group::Bug;
use super::record::{hex, Excerpt, Severity};
use super::summary::Summary;
use crate::message;

const WIDTH: usize = 96;
const REGISTERS_IN_A_ROW: usize = 3;
const BYTES_IN_A_ROW: usize = 16;

/// Every line passes through here, so that no report can put a control character in the output.
#[derive(Default)]
struct Page(String);

pub fn text(summary: &Summary) -> String {
    let mut page = Page::default();
    page.line(0, &headline(summary));
    for (index, bug) in summary.bugs.iter().enumerate() {
        page.line(0, "");
        page.bug(index + 1, bug);
    }
    if !summary.missing_debug_files.is_empty() {
        page.line(0, "");
        page.line(
            0,
            "No debug information was found for these build ids (try --debug-dir):",
        );
    }
    for module in &summary.missing_debug_files {
        page.line(1, &format!("{}  {}", module.build_id, list(&module.paths)));
    }
    page.0
}

fn headline(summary: &Summary) -> String {
    let totals = summary.bugs.iter().map(|bug| bug.total);
    let hits = counted(totals.fold(0, u64::saturating_add), "time", "times");
    let mut line = match summary.bugs.len() as u64 {
        0 => "No reports.".to_owned(),
        bugs => format!("{}, hit {hits}.", counted(bugs, "bug", "bugs")),
    };
    if !summary.skipped.is_empty() {
        let lines = counted(summary.skipped.len() as u64, "line", "lines");
        line += &format!(" Skipped as damaged: {lines}.");
    }
    line
}

pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn list(words: &BTreeSet<String>) -> String {
    Vec::from_iter(words.iter().map(String::as_str)).join(", ")
}

fn occurrence(bug: &Bug) -> String {
    let processes = counted(bug.processes as u64, "process", "processes");
    let mut line = format!("{} in {processes}", counted(bug.total, "time", "times"));
    if !bug.programs.is_empty() {
        line += &format!(" of {}", list(&bug.programs));
    }
    match (&bug.first_time, &bug.last_time) {
        (Some(first), Some(last)) if first != last => format!("{line}, from {first} to {last}"),
        (Some(time), _) => format!("{line}, at {time}"),
        _ => line,
    }
}

impl Page {
    fn line(&mut self, depth: usize, text: &str) {
        self.0 += &"  ".repeat(depth);
        self.0 += message::escape_controls(text).trim_end();
        self.0.push('\n');
    }

    fn paragraph(&mut self, text: &str) {
        let mut line = String::new();
        for word in text.split_inclusive(' ') {
            if line.len() + word.len() > WIDTH {
                self.line(1, &std::mem::take(&mut line));
            }
            line += word;
        }
        self.line(1, &line);
    }

    fn bug(&mut self, number: usize, bug: &Bug) {
        let example = &bug.example;
        let title = format!("{} {}", bug.kind, list(&bug.actions));
        let detail = match (example.field("message"), example.field("function")) {
            (Value::String(message), _) => format!(": {message}"),
            (_, Value::String(function)) => format!(" in {function}()"),
            _ => String::new(),
        };
        self.line(0, &format!("#{number} {}{detail}", title.trim_end()));
        self.line(1, &occurrence(bug));
        let mut facts = format!("id {}", bug.id);
        if let Some(heap) = example.field("heap").as_str() {
            facts += &format!(", in the heap \"{heap}\"");
        }
        if bug.severity == Severity::Fatal {
            facts += ", ended a process";
        } else if example.field("recovered") == true {
            facts += ", moat_try recovered";
        }
        self.line(1, &facts);
        self.stack("stack:", &example.stack);
        self.stack("freed:", &example.freed_at);
        self.stack("allocated:", &example.allocated_at);
        self.holder(example.field("holder"), &example.holder_at);
        self.fault(bug, example.field("fault"));
        self.paragraph(
            bug.advice
                .unwrap_or("This version of moat does not know this kind."),
        );
    }

    fn stack(&mut self, title: &str, frames: &[Frame]) {
        self.section(title, frames.iter().map(|frame| format!("at {frame}")));
    }

    /// A leak's `holder` is only an address, which its message has.
    fn holder(&mut self, holder: &Value, frames: &[Frame]) {
        let Some(place) = holder["place"].as_str() else {
            return;
        };
        let words = match place {
            "block" => "a block",
            "global" => "a global variable",
            "stack" => "a stack",
            "register" => "a register",
            "mapping" => "other mapped memory",
            unknown => unknown,
        };
        let mut line = format!("the last sweep found a pointer to it in {words}");
        if let Some((size, offset)) = holder["block_size"].as_u64().zip(holder["offset"].as_u64()) {
            line += &format!(" of {size} bytes, at offset {offset}");
        }
        if let Some(address) = holder["address"].as_str() {
            line += &format!(" ({address})");
        }
        if place == "block" && !frames.is_empty() {
            line += ", which was allocated";
        }
        self.line(1, &line);
        for frame in frames {
            self.line(2, &format!("at {frame}"));
        }
    }

    fn section(&mut self, title: &str, lines: impl Iterator<Item = String>) {
        for (index, line) in lines.enumerate() {
            if index == 0 {
                self.line(1, title);
            }
            self.line(2, &line);
        }
    }

    fn fault(&mut self, bug: &Bug, fault: &Value) {
        let facts = [
            ("signal", &fault["signal"]),
            ("address", bug.example.field("address")),
            ("mapping", &fault["mapping"]),
        ];
        let fact = |(name, value): &(&str, &Value)| Some(format!("{name} {}", value.as_str()?));
        if fault.is_object() {
            self.line(1, &Vec::from_iter(facts.iter().filter_map(fact)).join(", "));
        }
        let code = bug.instructions.iter().enumerate().map(|(index, each)| {
            let arrow = if index == 0 { "=>" } else { "  " };
            format!("{arrow} {}  {:23}  {}", each.address, each.bytes, each.text)
        });
        self.section("code:", code);
        self.registers(&fault["registers"]);
        if let Some(memory) = Excerpt::parse(&fault["memory"]) {
            let rows = memory.bytes.chunks(BYTES_IN_A_ROW).enumerate();
            let address = |row| memory.address.wrapping_add((row * BYTES_IN_A_ROW) as u64);
            let rows = rows.map(|(row, bytes)| format!("{:#x}  {}", address(row), hex(bytes)));
            self.section("memory:", rows);
        }
    }

    fn registers(&mut self, registers: &Value) {
        let mut registers = Vec::from_iter(registers.as_object().into_iter().flatten());
        // So that x2 comes before x10.
        registers.sort_by_key(|(name, _)| (name.len(), *name));
        let cell = |(name, value): &(&String, &Value)| {
            format!("{name:>6} {:18}", value.as_str().unwrap_or("?"))
        };
        let rows = registers.chunks(REGISTERS_IN_A_ROW);
        self.section("registers:", rows.map(|row| row.iter().map(cell).collect()));
    }
}
