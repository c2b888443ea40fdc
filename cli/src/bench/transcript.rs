//! What a run wrote. It goes to files, and is read only once the clock has stopped.

use std::collections::hash_map::DefaultHasher;
use std::collections::HashSet;
use std::fs::File;
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

const TAIL_BYTES: u64 = 2000;
const PIECE_BYTES: u64 = 64 * 1024;
const LONGEST_QUOTE: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub struct Digest {
    pub bytes: u64,
    hash: u64,
}

pub fn digest(path: &Path) -> io::Result<Digest> {
    let file = File::open(path)?;
    let (mut hasher, mut piece, mut bytes) = (DefaultHasher::new(), Vec::new(), 0);
    // A hasher may tell apart two ways of cutting one text, so the pieces are of one size.
    while (&file).take(PIECE_BYTES).read_to_end(&mut piece)? > 0 {
        hasher.write(&piece);
        bytes += piece.len() as u64;
        piece.clear();
    }
    Ok(Digest {
        bytes,
        hash: hasher.finish(),
    })
}

pub fn tail(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(TAIL_BYTES),
    ))?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim_end().to_owned())
}

/// The lines that look like Moat's, but that the program writes on glibc too. Digits do not count,
/// as a line may hold a time or a process id.
#[derive(Default)]
pub struct OwnLines(HashSet<u64>);

impl OwnLines {
    pub fn learn(&mut self, path: &Path) -> io::Result<()> {
        let never_matches = |report: &str| {
            self.0.insert(hash_without_digits(report));
            false
        };
        find_report(path, never_matches).map(drop)
    }

    /// The start of the first thing that Moat said.
    pub fn report(&self, path: &Path) -> io::Result<Option<String>> {
        find_report(path, |report| {
            !self.0.contains(&hash_without_digits(report))
        })
    }
}

fn hash_without_digits(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    for byte in text.bytes().filter(|byte| !byte.is_ascii_digit()) {
        hasher.write_u8(byte);
    }
    hasher.finish()
}

fn find_report(path: &Path, mut matches: impl FnMut(&str) -> bool) -> io::Result<Option<String>> {
    let mut reader = BufReader::new(File::open(path)?);
    let mut line = Vec::new();
    while (&mut reader)
        .take(PIECE_BYTES)
        .read_until(b'\n', &mut line)?
        > 0
    {
        let text = String::from_utf8_lossy(&line);
        if let Some(report) = report_in(&text).filter(|report| matches(report)) {
            return Ok(Some(
                report.trim_end().chars().take(LONGEST_QUOTE).collect(),
            ));
        }
        line.clear();
    }
    Ok(None)
}

/// A report may follow a line that the program left open; but a path may end in "moat" too.
fn report_in(line: &str) -> Option<&str> {
    let is_report = |text: &&str| {
        let action = text.split(' ').nth(2);
        matches!(action, Some("blocked:" | "aborted:" | "continued:"))
    };
    let in_json = || {
        Some(&line[line.find(r#"{"version":1,"time":"#)?..])
            .filter(|text| text.contains(r#""action":"#))
    };
    match line.strip_prefix("moat: ") {
        Some(words) => Some(words),
        None => line
            .match_indices("moat: ")
            .map(|(start, _)| &line[start..])
            .find(is_report)
            .or_else(in_json),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_is_told_from_other_mentions_of_moat() {
        let record = include_str!("../../tests/report/version_1.jsonl")
            .lines()
            .next()
            .unwrap();
        for line in [
            "moat: double-free blocked: free()",
            "50%moat: overflow aborted: x",
            record,
        ] {
            assert!(report_in(line).is_some(), "{line}");
        }
        assert_eq!(report_in("ls: /opt/moat: No such file or directory"), None);
    }
}
