//! A flame graph, drawn by inferno from folded stacks.

use std::collections::BTreeMap;
use std::io::{self, Write};

use inferno::flamegraph::color::{BasicPalette, Palette};
use inferno::flamegraph::{self, Options, TextTruncateDirection};

use super::amount::{whole, Measure};
use super::Summary;
use crate::message::escape_controls;
use crate::report::Frame;

/// inferno adds the values up, and multiplies the sum by 100, in a `usize`.
const LARGEST_SUM: u64 = (usize::MAX / 100) as u64;

pub fn flame_graph(output: &mut dyn Write, summary: &Summary, measure: Measure) -> io::Result<()> {
    let names = Vec::from_iter(summary.frames.iter().map(name));
    let mut stacks = BTreeMap::<String, f64>::new();
    for site in &summary.sites {
        let frames = Vec::from_iter(site.frames.iter().rev().map(|&index| &*names[index]));
        *stacks.entry(frames.join(";")).or_default() += measure.value(&site.amounts);
    }
    stacks.retain(|_, value| whole(*value) != 0);
    let values = stacks.values().map(|value| whole(*value));
    if values.fold(0, u64::saturating_add) > LARGEST_SUM {
        return Err(io::Error::other("the amounts are too large to draw"));
    }
    if stacks.is_empty() {
        return empty(output, measure);
    }
    let folded = stacks.iter();
    let folded = Vec::from_iter(folded.map(|(stack, value)| format!("{stack} {}", whole(*value))));

    let mut options = Options::default();
    options.title = measure.title().to_owned();
    options.count_name = if measure.is_in_bytes() {
        "bytes"
    } else {
        "blocks"
    }
    .to_owned();
    options.name_type = "Line:".to_owned();
    options.colors = Palette::Basic(BasicPalette::Mem);
    options.deterministic = true;
    options.text_truncate_direction = TextTruncateDirection::Right;
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, folded.iter().map(String::as_str), &mut svg)
        .map_err(io::Error::other)?;
    output.write_all(&svg)
}

/// inferno would draw an error.
fn empty(output: &mut dyn Write, measure: Measure) -> io::Result<()> {
    writeln!(
        output,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="600" height="40"><rect width="600" height="40" fill="white"/><text x="10" y="25" font-family="monospace">{}: none</text></svg>"#,
        measure.title()
    )
}

/// It always ends in a bracket, so that inferno takes no part of it for a count or an annotation.
fn name(frame: &Frame) -> String {
    let last_part = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
    let place = match (&frame.file, frame.line, &frame.module, frame.offset) {
        (Some(file), Some(line), ..) => format!("{}:{line}", last_part(file)),
        (_, _, Some(module), _) if frame.function.is_some() => last_part(module),
        (_, _, Some(module), Some(offset)) => format!("{}+{offset:#x}", last_part(module)),
        _ => frame.to_string(),
    };
    let function = frame.function.as_deref().unwrap_or("?");
    let mut name = String::new();
    for character in escape_controls(&format!("{function} ({place})")).chars() {
        match character {
            // It parts frames. This is the full-width one.
            ';' => name.push('\u{ff1b}'),
            // XML cannot hold the first two, and a line that starts with the third is a comment.
            '\u{fffe}' | '\u{ffff}' => name.extend(character.escape_unicode()),
            '#' if name.trim().is_empty() => name.extend(character.escape_unicode()),
            _ => name.push(character),
        }
    }
    name
}
