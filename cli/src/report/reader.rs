//! Finds the reports in a log that may hold anything else too.

use std::io::{self, BufRead};

use serde_json::{Deserializer, Value};

use super::record::Record;
use super::{advice, lines};

/// How the library starts each record.
const OPENING: &str = r#"{"version":1,"time":""#;
/// Cannot occur inside a JSON string, where quotes are escaped.
const MARKER: &str = r#"{"version""#;
/// Broken JSON with two of these was a report, and not the program's own output.
const TELLTALES: [&str; 7] = [
    r#""count":"#,
    r#""kind":"#,
    r#""block_size":"#,
    r#""stack":["#,
    r#""module":"#,
    r#""offset":"#,
    r#""build_id":"#,
];

pub enum Finding {
    Record(Box<Record>),
    /// Why a line, or a part of it, was skipped.
    Damage(String),
    TextReport,
}

/// Passes each finding to `found`, with its line's number. A line has at most one `Damage`.
pub fn read(mut input: impl BufRead, mut found: impl FnMut(u64, Finding)) -> io::Result<()> {
    lines::check_format(&mut input)?;
    let mut bytes = Vec::new();
    for number in 1.. {
        let is_shortened = lines::next(&mut input, &mut bytes)?;
        if bytes.is_empty() {
            break;
        }
        let text = String::from_utf8_lossy(&bytes);
        let mut line = Line::default();
        if is_shortened {
            let limit = lines::LONGEST_LINE >> 20;
            line.damaged(format!("all but the last {limit} MiB of a longer line"));
        }
        line.search(text.trim_end());
        if let Some(reason) = line.damage {
            found(number, Finding::Damage(reason));
        } else if line.records.is_empty() && is_text_report(&text) {
            found(number, Finding::TextReport);
        }
        for record in line.records {
            found(number, Finding::Record(Box::new(record)));
        }
    }
    Ok(())
}

#[derive(Default)]
struct Line {
    records: Vec<Record>,
    damage: Option<String>,
}

impl Line {
    fn damaged(&mut self, reason: String) {
        self.damage.get_or_insert(reason);
    }

    /// Tries the first brace, then each marker. Markers that one attempt runs over are nested, so
    /// the parser's limit of depth also limits how often a byte is read.
    fn search(&mut self, text: &str) {
        let (prefix, mut rest) = text.split_at(text.find('{').unwrap_or(text.len()));
        if has_telltales(prefix) {
            self.damaged("the start of a report is missing".to_owned());
        }
        while !rest.is_empty() {
            let mut values = Deserializer::from_str(rest).into_iter::<Value>();
            let used = match values.next() {
                Some(Ok(value)) => {
                    self.examine(value);
                    values.byte_offset()
                }
                _ => 0,
            };
            let from = used.max(1);
            let next = rest[from..].find(MARKER).map_or(rest.len(), |at| from + at);
            if used == 0 {
                self.examine_broken(&rest[..next]);
            } else if has_telltales(&rest[..next]) && rest[used..].starts_with([',', ']']) {
                self.damaged("the start of a report is missing".to_owned());
            }
            rest = &rest[next..];
        }
    }

    fn examine(&mut self, value: Value) {
        let fields = ["version", "id", "kind", "count", "action", "stack"];
        let present = fields.iter().filter(|name| value.get(name).is_some());
        if present.count() > fields.len() / 2 && value.get("version").is_some() {
            match serde_json::from_value(value) {
                Ok(record) => self.records.push(record),
                Err(error) => self.damaged(format!("a report with a bad field: {error}")),
            }
        } else if let Value::Object(wrapper) = value {
            // Docker and the journal keep each line of output in a string of their own JSON.
            let strings = wrapper.values().filter_map(Value::as_str);
            for inner in strings.filter(|inner| inner.contains(MARKER)) {
                self.search(inner.trim_end());
            }
        }
    }

    fn examine_broken(&mut self, piece: &str) {
        let is_cut_early = piece.len() > 2 && OPENING.starts_with(piece);
        if !is_cut_early && !piece.starts_with(OPENING) && !has_telltales(piece) {
            return;
        }
        self.damaged(match serde_json::from_str::<Value>(piece) {
            Err(error) if error.to_string().starts_with("recursion limit") => {
                "a report that is nested more than 127 deep".to_owned()
            }
            Err(error) if !error.is_eof() => {
                let error = error.to_string().replace("line 1 column", "its byte");
                format!("a damaged report: {error}")
            }
            _ => format!("a report that is cut short after {} bytes", piece.len()),
        });
    }
}

fn has_telltales(text: &str) -> bool {
    TELLTALES.iter().filter(|key| text.contains(*key)).count() >= 2
}

fn is_text_report(line: &str) -> bool {
    let kind = line
        .split_once("moat: ")
        .and_then(|(_, rest)| rest.split([' ', ':']).next());
    kind.is_some_and(|kind| advice::for_kind(kind).is_some())
}

#[cfg(test)]
mod tests;
