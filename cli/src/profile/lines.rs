//! Stacks that begin with the same lines of source are one row.

use std::collections::BTreeMap;

use super::amount::{whole, Amounts, Measure};
use super::Summary;
use crate::recording::mentions;
use crate::report::Frame;

/// Containers of C++ and Rust are compiled into the program, but their lines are not its own.
const LIBRARY_FOLDERS: [&str; 3] = ["/usr/include/", "/include/c++/", "/rustc/"];

#[derive(clap::Args)]
pub struct Grouping {
    /// How many frames tell rows apart
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    depth: u16,

    /// Count a frame with this text, such as a wrapper of malloc, as its caller [repeatable]
    #[arg(long = "skip", value_name = "TEXT")]
    skipped: Vec<String>,
}

pub struct Line<'a> {
    pub frames: Vec<&'a Frame>,
    pub amounts: Amounts,
}

impl Grouping {
    /// In the order of their text.
    pub(super) fn lines<'a>(&self, summary: &'a Summary) -> Vec<Line<'a>> {
        let frames = &summary.frames;
        let texts = Vec::from_iter(frames.iter().map(Frame::to_string));
        let is_skipped = Vec::from_iter(frames.iter().map(|frame| self.skips(frame)));
        let mut lines = BTreeMap::new();
        for site in &summary.sites {
            let first = site.frames.iter().position(|&index| !is_skipped[index]);
            let shown = site.frames[first.unwrap_or(0)..].iter();
            let shown = shown.take(self.depth.into());
            let key = Vec::from_iter(shown.clone().map(|&index| &texts[index]));
            let line = lines.entry(key).or_insert_with(|| Line {
                frames: shown.map(|&index| &frames[index]).collect(),
                amounts: Amounts::default(),
            });
            line.amounts += site.amounts;
        }
        lines.into_values().collect()
    }

    fn skips(&self, frame: &Frame) -> bool {
        let file = frame.file.as_deref().unwrap_or_default();
        LIBRARY_FOLDERS.iter().any(|folder| file.contains(folder))
            || self.skipped.iter().any(|text| mentions(frame, text))
    }
}

/// Those that have any of it, the largest first.
pub fn ranked<'a, 'b>(lines: &'a [Line<'b>], measure: Measure) -> Vec<&'a Line<'b>> {
    let value = |line: &Line| whole(measure.value(&line.amounts));
    let mut lines = Vec::from_iter(lines.iter().filter(|line| value(line) != 0));
    lines.sort_by_key(|line| std::cmp::Reverse(value(line)));
    lines
}
