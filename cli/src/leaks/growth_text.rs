//! A comparison of two snapshots, for people.

use std::io::{self, Write};

use super::growth::{Change, Growth, Origin};
use super::text::write_stack;
use super::totals::{Amount, Count};
use crate::message::escape_controls;

/// Of the sizes that did not grow, only those that hold most are shown unasked.
const STEADY_SIZES: usize = 10;

/// With `shows_all`, also everything that did not grow.
pub fn write(output: &mut impl Write, growth: &Growth, shows_all: bool) -> io::Result<()> {
    let (old, new, total) = (&growth.old.process, &growth.new.process, &growth.total);
    let seconds = new.nanoseconds.saturating_sub(old.nanoseconds) as f64 / 1e9;
    let mut name = growth.new.name();
    if old.pid != new.pid {
        name = format!("{} to {name}", growth.old.name());
    }
    writeln!(
        output,
        "{name}, over {seconds:.1} seconds: {}",
        difference(total)
    )?;

    let is_shown = |change: &Change| shows_all || change.bytes() > 0;
    let shown = growth.sites.iter().filter(|(_, change)| is_shown(change));
    let shown = Vec::from_iter(shown.filter_map(|(origin, change)| Some((origin.site()?, change))));
    if shown.is_empty() && !growth.sites.is_empty() {
        writeln!(output, "\nNo line with a stack grew.")?;
    }
    for (number, (site, change)) in (1..).zip(shown) {
        let function = escape_controls(&site.function);
        write!(output, "\n#{number} {function}: {}", difference(change))?;
        match change.samples {
            0 => writeln!(output)?,
            samples => writeln!(output, ", estimated from {}", Count(samples, "sample"))?,
        }
        write_stack(output, site)?;
    }

    let wanted = growth.sizes.iter().filter(|(_, change)| is_shown(change));
    let count = growth.sizes.len().min(wanted.count() + STEADY_SIZES);
    write_sizes(output, growth.sizes.split_at(count))
}

fn difference(change: &Change) -> String {
    let signed = |number: i128, unit| {
        let sign = if number < 0 { '-' } else { '+' };
        format!("{sign}{}", Count(number.unsigned_abs() as u64, unit))
    };
    let (bytes, blocks) = (
        signed(change.bytes(), "byte"),
        signed(change.blocks(), "block"),
    );
    format!("{bytes} and {blocks}, now {}", change.after)
}

type Rows<'a> = &'a [(Origin<'a>, Change)];

fn write_sizes(output: &mut impl Write, (shown, rest): (Rows, Rows)) -> io::Result<()> {
    if shown.is_empty() {
        return Ok(());
    }
    writeln!(
        output,
        "\nBlocks with no stack, which are older than the sampling or were not sampled:\n\
         {:>12} {:>15} {:>15} {:>15} {:>15}",
        "size", "more bytes", "more blocks", "bytes now", "blocks now"
    )?;
    for (origin, change) in shown {
        let (bytes, blocks, now) = (change.bytes(), change.blocks(), change.after);
        if let Origin::Size(size) = origin {
            writeln!(
                output,
                "{size:>12} {bytes:>+15} {blocks:>+15} {:>15} {:>15}",
                now.bytes, now.blocks
            )?;
        }
    }
    if !rest.is_empty() {
        let mut held = Amount::default();
        rest.iter().for_each(|(_, change)| held.add(change.after));
        let sizes = Count(rest.len() as u64, "more size");
        writeln!(
            output,
            "Not grown: {sizes}, with {held}. --reachable lists them."
        )?;
    }
    Ok(())
}
