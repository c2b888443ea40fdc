//! The summary, with the fields that docs/profile.md lists.

use std::io::{self, Write};

use serde_json::{json, Value};

use super::amount::{whole, Amount, Amounts, Measure};
use super::lines::ranked;
use super::{Grouping, Summary};
use crate::report;

const VERSION: u8 = 1;

pub fn json(output: &mut dyn Write, summary: &Summary, grouping: &Grouping) -> io::Result<()> {
    let processes = summary.processes.iter().map(|member| {
        let process = &member.process;
        let object = json!({
            "pid": process.pid,
            "parent": process.parent,
            "program": process.program,
            "peak_microseconds": member.peak_microseconds,
        });
        with_amounts(object, &member.amounts)
    });
    let lines = grouping.lines(summary);
    let lines = ranked(&lines, Measure::Calls).into_iter();
    let lines = lines.map(|line| with_amounts(json!({ "stack": line.frames }), &line.amounts));
    let object = json!({
        "version": VERSION,
        "exact": summary.is_exact,
        "samples": summary.samples,
        "short_lived_microseconds": summary.short_life,
        "processes": Vec::from_iter(processes),
        "lines": Vec::from_iter(lines),
    });
    output.write_all(report::json(&with_amounts(object, &summary.all)).as_bytes())
}

fn with_amounts(mut object: Value, amounts: &Amounts) -> Value {
    let figures = |amount: Amount| {
        let [bytes, blocks, margin] = [amount.bytes, amount.blocks, amount.margin()].map(whole);
        json!({ "bytes": bytes, "blocks": blocks, "margin": margin })
    };
    object["peak"] = figures(amounts.peak);
    object["exit"] = figures(amounts.exit);
    object["total"] = figures(amounts.total);
    object["short_lived"] = figures(amounts.short_lived);
    object
}
