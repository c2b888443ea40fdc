//! Numbers and outcomes, as the tables show them.

use super::{Cell, Tone};
use crate::bench::results::{Outcome, UNTIMED};
use crate::bench::row::{Measure, Row};
use crate::bench::statistics::Ratio;
use crate::bench::summary::{Ratios, RowSummary};
use crate::chart::Unit;

pub fn none() -> Cell {
    Cell::new("-")
}

/// Four significant digits, or all the whole ones.
pub fn number(value: f64) -> String {
    let size = value.abs();
    if size == 0.0 {
        return "0".to_owned();
    }
    if !(1e-4..1e9).contains(&size) {
        return format!("{value:.2e}");
    }
    let decimals = (3.0 - size.log10().floor()).max(0.0) as usize;
    format!("{value:.decimals$}")
}

pub fn unit(measure: Measure) -> Unit {
    match measure {
        Measure::Time | Measure::Cpu => Unit::Seconds,
        Measure::Peak | Measure::Final | Measure::Score => Unit::Bytes,
        Measure::Figure(_) => Unit::Count,
    }
}

pub fn median(row: &RowSummary, measure: Measure) -> Cell {
    match (row.get(measure), measure) {
        (None, _) => none(),
        (Some(measured), Measure::Figure(_)) => Cell::new(number(measured.description.median)),
        (Some(measured), _) => Cell::new(unit(measure).show(measured.description.median)),
    }
}

fn times(ratio: f64) -> String {
    if (0.01..1.0).contains(&ratio) {
        format!("{ratio:.3}")
    } else {
        number(ratio)
    }
}

pub fn bare_ratio(ratio: Option<Ratio>) -> Cell {
    Cell {
        asides: Vec::new(),
        ..self::ratio(ratio)
    }
}

pub fn ratio(ratio: Option<Ratio>) -> Cell {
    let Some(Ratio { ratio, interval }) = ratio else {
        return none();
    };
    let tone = match interval {
        Some([_, high]) if high < 1.0 => Tone::Better,
        Some([low, _]) if low > 1.0 => Tone::Worse,
        _ => Tone::Plain,
    };
    let aside = match interval {
        Some([low, high]) => format!("{}-{}", times(low), times(high)),
        None => "few runs".to_owned(),
    };
    Cell {
        text: times(ratio),
        asides: vec![aside],
        tone,
    }
}

pub fn to_best(ratios: Option<&Ratios>) -> Cell {
    let mut cell = ratio(ratios.and_then(|ratios| ratios.to_best));
    let best = ratios.and_then(|ratios| ratios.best);
    cell.asides.extend(best.map(str::to_owned));
    cell
}

pub fn outcome(outcome: Outcome) -> Cell {
    let tone = if matches!(outcome, Outcome::Ok | Outcome::NotRun) {
        Tone::Plain
    } else {
        Tone::Failure
    };
    Cell::new(outcome.words()).toned(tone)
}

/// The outcome, with when and why.
pub fn failure(row: &Row) -> Cell {
    let mut cell = outcome(row.outcome());
    if let Some(run) = row.failure {
        if run.round != UNTIMED {
            cell.text += &format!(" in round {}", run.round);
        }
        if !run.detail.is_empty() {
            cell.text += &format!(": {}", run.detail);
        }
    }
    cell
}

/// A row's name, then its cells, or why it has none.
pub fn line(row: &RowSummary, cells: impl FnOnce() -> Vec<Cell>) -> Vec<Cell> {
    let rest = if row.outcome == Outcome::Ok {
        cells()
    } else {
        vec![failure(&row.row)]
    };
    [vec![Cell::new(row.allocator)], rest].concat()
}
