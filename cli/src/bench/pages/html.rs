//! A page as one HTML file, with no scripts and nothing to fetch. It is well-formed XML too.

use super::{Block, Cell, Page, Table, Tone};
use crate::message::escape_controls;

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const KEY: &str = "<p>A shaded ratio is <span class=\"better\">below 1</span> or \
                   <span class=\"worse\">above 1</span> over its whole interval.</p>";

pub fn html(page: &Page) -> String {
    let (mut title, mut contents, mut body) = (String::new(), String::new(), String::new());
    for (index, block) in page.blocks.iter().enumerate() {
        match block {
            Block::Heading(1, text) => title = escape(text),
            Block::Heading(level, text) => {
                let text = escape(text);
                if *level == 2 {
                    let name = text.strip_prefix("Workload: ").unwrap_or(&text);
                    contents += &format!("<a href=\"#part{index}\">{name}</a>\n");
                }
                body += &format!("<h{level} id=\"part{index}\">{text}</h{level}>\n");
            }
            Block::Paragraph(text) => body += &format!("<p>{}</p>\n", escape(text)),
            Block::Code(text) => {
                let lines: Vec<String> = text.lines().map(escape).collect();
                body += &format!("<pre>{}</pre>\n", lines.join("\n"));
            }
            Block::Table(content) => body += &table(content),
            Block::Chart { title, svg, .. } => {
                body += &format!(
                    "<figure role=\"img\" aria-label=\"{}\">{svg}</figure>\n",
                    escape(title)
                );
            }
        }
    }
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\"/>\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>\n\
         <nav>\n{contents}</nav>\n{KEY}\n<main>\n{body}</main>\n</body>\n</html>\n"
    )
}

fn table(table: &Table) -> String {
    let class = if table.has_numbers {
        "numbers"
    } else {
        "words"
    };
    let mut text = format!("<div class=\"scroll\" tabindex=\"0\"><table class=\"{class}\">\n<tr>");
    for title in &table.header {
        text += &format!("<th scope=\"col\">{}</th>", escape(title));
    }
    for row in &table.rows {
        text += "</tr>\n<tr>";
        for (column, content) in row.iter().enumerate() {
            let span = if column + 1 == row.len() {
                table.header.len() - column
            } else {
                1
            };
            text += &cell(content, span);
        }
    }
    text + "</tr>\n</table></div>\n"
}

fn cell(cell: &Cell, span: usize) -> String {
    let class = match cell.tone {
        Tone::Plain => "",
        Tone::Strong => " class=\"strong\"",
        Tone::Better => " class=\"better\"",
        Tone::Worse => " class=\"worse\"",
        Tone::Failure => " class=\"failure\"",
    };
    let span = if span > 1 {
        format!(" colspan=\"{span}\"")
    } else {
        String::new()
    };
    let mut text = escape(&cell.text);
    for aside in &cell.asides {
        text += &format!(" <small>{}</small>", escape(aside));
    }
    format!("<td{class}{span}>{text}</td>")
}

fn escape(text: &str) -> String {
    let text = escape_controls(text)
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
        .replace('&', "&amp;");
    text.replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
