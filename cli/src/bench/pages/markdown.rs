//! A page as Markdown.

use super::{Block, Cell, Page, Table, Tone};
use crate::message::escape_controls;

/// Charts are left out unless `charts` gives the URL of their folder.
pub fn markdown(page: &Page, charts: Option<&str>) -> String {
    let block = |block: &Block| {
        Some(match block {
            Block::Heading(level, text) => format!("{} {}\n", "#".repeat(*level), escape(text)),
            Block::Paragraph(text) => escape(text) + "\n",
            // Unlike a fence, indentation cannot be ended by what it holds.
            Block::Code(text) => text
                .lines()
                .flat_map(|line| ["    ".to_owned(), escape_controls(line), "\n".to_owned()])
                .collect(),
            Block::Table(content) => table(content),
            Block::Chart { file, title, .. } => {
                format!("![{}]({}{file})\n", escape(title), charts?)
            }
        })
    };
    page.blocks
        .iter()
        .filter_map(block)
        .collect::<Vec<_>>()
        .join("\n")
}

fn table(table: &Table) -> String {
    let columns = table.header.len();
    let line = |mut cells: Vec<String>| {
        cells.resize(columns, String::new());
        format!("| {} |\n", cells.join(" | "))
    };
    let rule = if table.has_numbers { "--:|" } else { "---|" };
    let mut text = line(table.header.iter().map(|title| escape(title)).collect());
    text += &format!("|---|{}\n", rule.repeat(columns - 1));
    text.extend(
        table
            .rows
            .iter()
            .map(|row| line(row.iter().map(cell).collect())),
    );
    text
}

fn cell(cell: &Cell) -> String {
    let text = escape(&cell.on_one_line());
    match cell.tone {
        Tone::Strong | Tone::Failure => format!("**{}**", text.trim()),
        _ => text,
    }
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in escape_controls(text).chars() {
        if r"\`*_[]<>|&~#$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
