//! What people read. `brief`, `full` and `change` say what is on a page; `text`, `markdown` and
//! `html` give a page its form, and are the only places where users' text is escaped.

mod brief;
mod cells;
mod change;
mod charts;
mod full;
mod html;
mod markdown;
mod matrix;
mod notes;
mod text;

pub use brief::brief;
pub use change::change;
pub use full::full;
pub use html::html;
pub use markdown::markdown;
pub use text::text;

#[derive(Default)]
pub struct Page {
    pub blocks: Vec<Block>,
}

pub enum Block {
    /// The level is 1 for the page's title.
    Heading(usize, String),
    /// Begins with words of ours, which Markdown cannot take for a list.
    Paragraph(String),
    Code(String),
    Table(Table),
    Chart {
        file: String,
        title: String,
        svg: String,
    },
}

pub struct Table {
    header: Vec<String>,
    /// The last cell of a short row runs on to its end.
    rows: Vec<Vec<Cell>>,
    has_numbers: bool,
}

#[derive(Clone, Default)]
pub struct Cell {
    text: String,
    /// An interval, and the name of a rival.
    asides: Vec<String>,
    tone: Tone,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Tone {
    #[default]
    Plain,
    Strong,
    Better,
    Worse,
    Failure,
}

impl Page {
    fn heading(&mut self, level: usize, text: impl Into<String>) {
        self.blocks.push(Block::Heading(level, text.into()));
    }

    fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(text.into()));
    }

    fn numbers(&mut self, header: &[&str], rows: Vec<Vec<Cell>>) {
        self.table(header, rows, true);
    }

    fn words(&mut self, header: &[&str], rows: Vec<Vec<Cell>>) {
        self.table(header, rows, false);
    }

    fn table(&mut self, header: &[&str], rows: Vec<Vec<Cell>>, has_numbers: bool) {
        let header = header.iter().map(|title| (*title).to_owned()).collect();
        self.blocks.push(Block::Table(Table {
            header,
            rows,
            has_numbers,
        }));
    }
}

impl Cell {
    fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    fn on_one_line(&self) -> String {
        match self.asides.is_empty() {
            true => self.text.clone(),
            false => format!("{} ({})", self.text, self.asides.join(", ")),
        }
    }
}
