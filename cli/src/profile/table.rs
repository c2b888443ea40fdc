//! The summary, for people.

use std::io::{self, Write};

use super::amount::{whole, Amount, Measure};
use super::lines::{ranked, Line};
use super::{Grouping, Summary};
use crate::message::escape_controls;

/// With fewer, the number of calls is often wrong by a tenth.
const FEW_SAMPLES: u64 = 500;

/// `top` is the most rows in each table.
pub fn table(
    output: &mut dyn Write,
    summary: &Summary,
    grouping: &Grouping,
    top: usize,
) -> io::Result<()> {
    headline(output, summary)?;
    if summary.processes.len() > 1 {
        processes(output, summary, top)?;
    }
    let lines = grouping.lines(summary);
    for measure in Measure::ALL {
        writeln!(output, "\n{}", heading(summary, measure))?;
        rows(output, summary, measure, &ranked(&lines, measure), top)?;
    }
    Ok(())
}

fn headline(output: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    let subject = match summary.processes.as_slice() {
        [only] => {
            let program = escape_controls(&only.process.program);
            format!("Process {} ({program})", only.process.pid)
        }
        all => format!("{} processes", all.len()),
    };
    match (summary.is_exact, summary.samples) {
        (true, _) => writeln!(output, "{subject}, from every call."),
        (false, samples) => {
            let hint = match samples < FEW_SAMPLES {
                true => " That is few: try --exact.",
                false => "",
            };
            let samples = counted(samples, "sample");
            writeln!(output, "{subject}, estimated from {samples}.{hint}")
        }
    }
}

fn processes(output: &mut dyn Write, summary: &Summary, top: usize) -> io::Result<()> {
    let mut members = Vec::from_iter(&summary.processes);
    members.sort_by(|one, other| other.amounts.peak.bytes.total_cmp(&one.amounts.peak.bytes));
    let [peak, exit, total, calls] = ["peak", "at exit", "in total", "calls"];
    writeln!(
        output,
        "\n{peak:>11}{exit:>11}{total:>11}{calls:>12}  process"
    )?;
    for member in members.iter().take(top) {
        let amounts = &member.amounts;
        let [peak, exit, total] = [amounts.peak, amounts.exit, amounts.total].map(bytes);
        let (calls, pid) = (whole(amounts.total.blocks), member.process.pid);
        let program = escape_controls(&member.process.program);
        writeln!(
            output,
            "{peak:>11}{exit:>11}{total:>11}{calls:>12}  {pid} ({program})"
        )?;
    }
    if members.len() > top {
        writeln!(output, "{:47}and {} more", "", members.len() - top)?;
    }
    Ok(())
}

fn heading(summary: &Summary, measure: Measure) -> String {
    let amount = measure.amount(&summary.all);
    let (title, blocks) = (measure.title(), whole(amount.blocks));
    let margin = match whole(100.0 * amount.margin() / amount.bytes.max(1.0)) {
        0 => String::new(),
        percent => format!(" ±{percent}%"),
    };
    let in_blocks = counted(blocks, "block");
    let memory = format!("{title}: {}{margin} in {in_blocks}", bytes(amount));
    match (measure, summary.processes.as_slice()) {
        (Measure::Peak, [only]) => {
            let seconds = only.peak_microseconds as f64 / 1e6;
            format!("{memory}, after {seconds:.3} s")
        }
        (Measure::Peak, _) => format!("{memory}, the sum of each process's own peak"),
        (Measure::Exit | Measure::Total, _) => memory,
        (Measure::Calls, _) => format!("{title}: {blocks}"),
        (Measure::ShortLived, _) => {
            let life = summary.short_life;
            format!("{title}: {blocks}, freed or resized within {life} µs")
        }
    }
}

fn rows(
    output: &mut dyn Write,
    summary: &Summary,
    measure: Measure,
    lines: &[&Line],
    top: usize,
) -> io::Result<()> {
    let figures = |lines: &[&Line]| {
        let (mut amount, mut value) = (Amount::default(), 0.0);
        for line in lines {
            amount += measure.amount(&line.amounts);
            value += measure.value(&line.amounts);
        }
        let share = 100.0 * value / measure.value(&summary.all);
        format!(
            "{share:>7.1}%{:>11}{:>12}",
            bytes(amount),
            whole(amount.blocks)
        )
    };
    if !lines.is_empty() {
        writeln!(
            output,
            "{:>8}{:>11}{:>12}  line",
            "share", "bytes", "blocks"
        )?;
    }
    let (shown, rest) = lines.split_at(top.min(lines.len()));
    for line in shown {
        let mut start = figures(&[line]) + "  ";
        for frame in &line.frames {
            writeln!(output, "{start}{}", escape_controls(&frame.to_string()))?;
            start = format!("{:35}from ", "");
        }
    }
    if !rest.is_empty() {
        writeln!(output, "{}  and {} more", figures(rest), rest.len())?;
    }
    Ok(())
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn bytes(amount: Amount) -> String {
    match whole(amount.bytes) {
        bytes @ 0..=1023 => format!("{bytes} B"),
        bytes => indicatif::BinaryBytes(bytes).to_string(),
    }
}
