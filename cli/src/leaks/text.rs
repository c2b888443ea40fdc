//! A listing, for people.

use std::collections::HashMap;
use std::io::{self, Write};

use super::call::{Address, Call};
use super::listing::Entry;
use super::sites::{Id, Site};
use super::snapshot::Snapshot;
use super::totals::Count;
use crate::message::escape_controls;
use crate::recording::Reach;

#[derive(Default)]
pub struct Text {
    entries: u64,
    /// What stands for each stack that has been shown whole.
    references: HashMap<Id, String>,
}

impl Text {
    pub fn write<'a>(
        &mut self,
        output: &mut impl Write,
        snapshot: &Snapshot,
        entries: impl Iterator<Item = Entry<'a>>,
    ) -> io::Result<()> {
        for (index, entry) in entries.enumerate() {
            if index == 0 {
                writeln!(output, "In {}:\n", snapshot.name())?;
            }
            self.entries += 1;
            let sentence = escape_controls(&sentence(&entry));
            writeln!(
                output,
                "#{} {}: {sentence}",
                self.entries,
                title(entry.reach)
            )?;
            if let Some(site) = entry.site {
                self.write_stack_once(output, site)?;
            }
            writeln!(output)?;
        }
        Ok(())
    }

    fn write_stack_once(&mut self, output: &mut impl Write, site: &Site) -> io::Result<()> {
        if let Some(reference) = self.references.get(&site.id) {
            return writeln!(output, "{reference}");
        }
        if let [first, _, ..] = &site.frames[..] {
            let reference = format!("  at {first}, and on as in #{}", self.entries);
            self.references.insert(site.id, escape_controls(&reference));
        }
        write_stack(output, site)
    }
}

pub fn write_stack(output: &mut impl Write, site: &Site) -> io::Result<()> {
    for frame in &site.frames {
        writeln!(output, "  at {}", escape_controls(&frame.to_string()))?;
    }
    Ok(())
}

fn title(reach: Reach) -> &'static str {
    match reach {
        Reach::Direct => "direct leak",
        Reach::Cycle => "leaked cycle",
        Reach::Indirect => "indirect leak",
        Reach::Reachable => "still reachable",
    }
}

/// Control characters are not escaped.
pub fn sentence(entry: &Entry) -> String {
    let (amount, size) = (entry.amount, Count(entry.size, "byte"));
    let mut sentence = match (entry.block, entry.site) {
        (Some(block), site) => {
            let address = Address(block.address);
            let call = site.map(|site| Call::new(&site.function, block));
            match (amount.blocks, call) {
                (1, Some(call)) => format!("{size} at {address}, from {call}"),
                (1, None) => format!("{size} at {address}, with no stack"),
                (_, Some(call)) => format!("{amount}, the first at {address}, from {call}"),
                (_, None) => format!("{amount} of {size}, one at {address}, with no stack"),
            }
        }
        (None, _) => format!("{amount} of {size}, with no stack"),
    };
    if !entry.heap.is_empty() {
        sentence += &format!(", in the heap \"{}\"", entry.heap);
    }
    match entry.block.filter(|block| block.holder != block.address) {
        Some(block) if entry.reach == Reach::Indirect => {
            format!("{sentence}, held by {}", Address(block.holder))
        }
        Some(block) if entry.reach == Reach::Cycle => {
            format!("{sentence}, in one cycle with {}", Address(block.holder))
        }
        _ => sentence,
    }
}
