//! A listing or a comparison, as one JSON object on each line.
//!
//! Only a leak has `id` and `count`, so `moat report` takes nothing else for a bug.

use std::collections::HashMap;
use std::io::{self, Write};
use std::mem;

use serde::Serialize;

use super::call::{Address, Call};
use super::growth::{Change, Growth, Origin};
use super::listing::{reach_name, Entry};
use super::sites::{Id, Site};
use super::snapshot::Snapshot;
use super::text::sentence;
use crate::recording::Reach;

const VERSION: u8 = 1;
const NANOSECONDS: u64 = 1_000_000_000;

#[derive(Default, Serialize)]
struct Line<'a> {
    version: u8,
    time: &'a str,
    program: &'a str,
    pid: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    kind: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    reach: &'a str,
    #[serde(skip_serializing_if = "String::is_empty")]
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<Call<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    block: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    block_size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    holder: Option<Address>,
    #[serde(skip_serializing_if = "str::is_empty")]
    heap: &'a str,
    blocks: u64,
    bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocks_before: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes_before: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<u64>,
}

impl<'a> Line<'a> {
    fn new(snapshot: &'a Snapshot, time: &'a str) -> Self {
        Self {
            version: VERSION,
            time,
            program: &snapshot.process.program,
            pid: snapshot.process.pid,
            ..Self::default()
        }
    }
}

#[derive(Default)]
pub struct Json {
    /// A stack is most of a line, and may be that of millions.
    stacks: HashMap<Id, String>,
}

impl Json {
    pub fn write<'a>(
        &mut self,
        output: &mut impl Write,
        snapshot: &Snapshot,
        entries: impl Iterator<Item = Entry<'a>>,
    ) -> io::Result<()> {
        let time = rfc_3339(snapshot.process.nanoseconds);
        let mut counts = HashMap::<Id, u64>::new();
        for entry in entries {
            let is_leak = entry.reach != Reach::Reachable;
            let id = is_leak.then(|| entry.id());
            let function = entry.site.map(|site| site.function.as_str());
            let line = Line {
                id: id.map(|id| format!("{:016x}", id.0)),
                count: id.map(|id| {
                    let so_far = counts.entry(id).or_default();
                    *so_far += entry.amount.blocks;
                    *so_far
                }),
                kind: if is_leak { "leak" } else { "reachable" },
                reach: reach_name(entry.reach),
                message: sentence(&entry),
                function,
                arguments: function
                    .zip(entry.block)
                    .map(|(name, block)| Call::new(name, block)),
                block: entry.block.map(|block| Address(block.address)),
                block_size: Some(entry.size),
                holder: entry
                    .block
                    .filter(|_| is_leak)
                    .map(|block| Address(block.holder)),
                heap: entry.heap,
                blocks: entry.amount.blocks,
                bytes: entry.amount.bytes,
                ..Line::new(snapshot, &time)
            };
            self.write_line(output, &line, entry.site)?;
        }
        Ok(())
    }

    pub fn write_growth(&mut self, output: &mut impl Write, growth: &Growth) -> io::Result<()> {
        let time = rfc_3339(growth.new.process.nanoseconds);
        let line_of = |kind, change: &Change| Line {
            kind,
            blocks: change.after.blocks,
            bytes: change.after.bytes,
            blocks_before: Some(change.before.blocks),
            bytes_before: Some(change.before.bytes),
            samples: (change.samples != 0).then_some(change.samples),
            ..Line::new(growth.new, &time)
        };
        self.write_line(output, &line_of("total", &growth.total), None)?;
        for (origin, change) in growth.sites.iter().chain(&growth.sizes) {
            let mut line = line_of("growth", change);
            match *origin {
                Origin::Site(site) => line.function = Some(&site.function),
                Origin::Size(size) => line.block_size = Some(size),
            }
            self.write_line(output, &line, origin.site())?;
        }
        Ok(())
    }

    fn write_line(
        &mut self,
        output: &mut impl Write,
        line: &Line,
        site: Option<&Site>,
    ) -> io::Result<()> {
        let text = serde_json::to_string(line)?;
        let Some(site) = site else {
            return writeln!(output, "{text}");
        };
        let make = || serde_json::to_string(&site.frames).expect("frames are plain data");
        let stack = self.stacks.entry(site.id).or_insert_with(make);
        writeln!(output, r#"{},"stack":{stack}}}"#, &text[..text.len() - 1])
    }
}

fn rfc_3339(nanoseconds: u64) -> String {
    let seconds = (nanoseconds / NANOSECONDS) as libc::time_t;
    // SAFETY: all zeros is a valid `tm`, and both pointers outlive the call.
    let time = unsafe {
        let mut time: libc::tm = mem::zeroed();
        libc::gmtime_r(&seconds, &mut time);
        time
    };
    format!(
        "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z",
        time.tm_year + 1900,
        time.tm_mon + 1,
        time.tm_mday,
        time.tm_hour,
        time.tm_min,
        time.tm_sec,
        nanoseconds % NANOSECONDS / 1_000_000
    )
}
