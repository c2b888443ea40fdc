//! A page as plain text.

use console::{measure_text_width, pad_str, truncate_str, Alignment};

use super::{Block, Page, Table};
use crate::message::escape_controls;

const WIDTH: usize = 100;
const GAP: &str = "  ";
const CUT: &str = "…";

pub fn text(page: &Page) -> String {
    let mut lines = Vec::new();
    let mut follows_table = false;
    for block in &page.blocks {
        match block {
            Block::Heading(_, text) => {
                lines.extend((!lines.is_empty()).then(String::new));
                lines.extend(wrap(text));
            }
            Block::Paragraph(text) | Block::Code(text) => lines.extend(wrap(text)),
            Block::Table(table) => {
                lines.extend(follows_table.then(String::new));
                lines.extend(lay_out(table));
            }
            Block::Chart { .. } => {}
        }
        follows_table = matches!(block, Block::Table(_));
    }
    let fit = |line: &String| cut(line.trim_end(), WIDTH) + "\n";
    lines.iter().map(fit).collect()
}

fn cut(text: &str, width: usize) -> String {
    match measure_text_width(text) > width {
        true => truncate_str(text, width, CUT).into_owned(),
        false => text.to_owned(),
    }
}

fn wrap(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in escape_controls(text).split(' ') {
        match lines.last_mut() {
            Some(line) if measure_text_width(line) + measure_text_width(word) < WIDTH => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

fn lay_out(table: &Table) -> Vec<String> {
    let mut rows = vec![table
        .header
        .iter()
        .map(|title| escape_controls(title))
        .collect::<Vec<_>>()];
    for row in &table.rows {
        rows.push(
            row.iter()
                .map(|cell| escape_controls(&cell.on_one_line()))
                .collect(),
        );
    }
    let columns = table.header.len();
    let runs_on = |row: &[String], column: usize| row.len() < columns && column + 1 == row.len();
    let mut widths = vec![0; columns];
    for row in &rows {
        for (column, text) in row
            .iter()
            .enumerate()
            .filter(|(column, _)| !runs_on(row, *column))
        {
            widths[column] = widths[column].max(measure_text_width(text));
        }
    }
    narrow(&mut widths);
    let line = |row: &Vec<String>| {
        let cell = |(column, text): (usize, &String)| {
            let side = if column > 0 && table.has_numbers {
                Alignment::Right
            } else {
                Alignment::Left
            };
            match runs_on(row, column) {
                true => format!("{GAP}{text}"),
                false => format!(
                    "{GAP}{}",
                    pad_str(&cut(text, widths[column]), widths[column], side, None)
                ),
            }
        };
        row.iter().enumerate().map(cell).collect()
    };
    rows.iter().map(line).collect()
}

/// Names give way before numbers do.
fn narrow(widths: &mut [usize]) {
    const SHORTEST_NAME: usize = 14;
    while widths.iter().map(|width| width + GAP.len()).sum::<usize>() > WIDTH {
        let widest = (0..widths.len())
            .max_by_key(|column| widths[*column])
            .unwrap_or(0);
        widths[if widths[0] > SHORTEST_NAME { 0 } else { widest }] -= 1;
    }
}
