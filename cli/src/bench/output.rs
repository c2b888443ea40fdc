//! Where the pages go.

use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::files;
use super::pages::{self, Block, Page};
use crate::message::{self, ignore_closed_pipe, reason, Failure, Status};

const STANDARD_OUTPUT: &str = "-";
const OTHER_NAMES_OF_STANDARD_OUTPUT: [&str; 3] = ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"];

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Save every run and all statistics; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Write the tables as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,

    /// Write the tables and charts as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Write each chart as an SVG file, to which the Markdown links
    #[arg(long, value_name = "DIR", conflicts_with = "compare")]
    charts: Option<PathBuf>,
}

impl Output {
    /// Finds out now, and not after an hour's race, that something cannot be written.
    pub fn prepare(&mut self, inputs: &[&PathBuf]) -> Result<(), Failure> {
        let mut taken: Vec<PathBuf> = inputs.iter().flat_map(|path| path.canonicalize()).collect();
        if let Some(folder) = &mut self.charts {
            *folder = fs::create_dir_all(&folder)
                .and_then(|()| files::draft_in(folder))
                .and_then(|_| folder.canonicalize())
                .map_err(|error| unwritable(folder, &error))?;
        }
        for path in [&mut self.json, &mut self.markdown, &mut self.html]
            .into_iter()
            .flatten()
        {
            let given = path.clone();
            if OTHER_NAMES_OF_STANDARD_OUTPUT
                .map(Path::new)
                .contains(&&*given)
            {
                *path = STANDARD_OUTPUT.into();
            }
            if !is_standard_output(path) {
                *path = files::resolve(&given).map_err(|error| unwritable(&given, &error))?;
                files::check_writable(path).map_err(|error| unwritable(&given, &error))?;
            }
            if taken.contains(path) {
                let message = format!(
                    "{} is named twice, and would be overwritten",
                    given.display()
                );
                return Err(Failure::new(Status::Usage, message));
            }
            taken.push(path.clone());
        }
        Ok(())
    }

    /// Saves a race that is still going on.
    pub fn save(&self, json: impl FnOnce() -> String) -> Result<(), Failure> {
        match &self.json {
            Some(path) if !is_standard_output(path) && !files::is_stream(path) => {
                write(path, &json())
            }
            _ => Ok(()),
        }
    }

    pub fn wants_page(&self) -> bool {
        self.markdown.is_some() || self.html.is_some() || self.charts.is_some()
    }

    /// Writes all that can be written, and says what could not. Files go first, as a closed pipe
    /// ends this process.
    pub fn write(&self, json: &str, brief: &Page, full: &Page) -> bool {
        let mut texts = Vec::new();
        texts.extend(self.json.clone().map(|path| (path, json.to_owned())));
        texts.extend(self.html.clone().map(|path| (path, pages::html(full))));
        if let Some(path) = &self.markdown {
            let charts = self
                .charts
                .as_ref()
                .map(|folder| link(files::folder_of(path), folder));
            texts.push((path.clone(), pages::markdown(full, charts.as_deref())));
        }
        for block in &full.blocks {
            if let (Some(folder), Block::Chart { file, svg, .. }) = (&self.charts, block) {
                texts.push((folder.join(file), svg.clone()));
            }
        }
        if !texts.iter().any(|(path, _)| is_standard_output(path)) {
            texts.push((STANDARD_OUTPUT.into(), pages::text(brief)));
        }
        texts.sort_by_key(|(path, _)| is_standard_output(path));
        let failures = texts
            .iter()
            .filter_map(|(path, text)| write(path, text).err());
        failures
            .inspect(|failure| message::say(&failure.message))
            .count()
            == 0
    }
}

fn is_standard_output(path: &Path) -> bool {
    path.as_os_str() == STANDARD_OUTPUT
}

fn write(path: &Path, text: &str) -> Result<(), Failure> {
    if !is_standard_output(path) {
        return files::replace(path, text).map_err(|error| unwritable(path, &error));
    }
    let mut output = io::stdout();
    let written = output
        .write_all(text.as_bytes())
        .and_then(|()| output.flush());
    ignore_closed_pipe(written).map_err(|error| unwritable(Path::new("the output"), &error))
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::new(
        Status::Failed,
        format!("cannot write {}: {}", path.display(), reason(error)),
    )
}

/// The relative URL of one folder from another. It is empty or ends in a slash.
fn link(from: &Path, to: &Path) -> String {
    let from = from.canonicalize().unwrap_or_default();
    let shared = from
        .iter()
        .zip(to)
        .take_while(|(left, right)| left == right)
        .count();
    let mut url = "../".repeat(from.iter().count() - shared);
    for part in to.iter().skip(shared) {
        for byte in part.as_bytes() {
            match byte.is_ascii_alphanumeric() || b"-_.".contains(byte) {
                true => url.push(char::from(*byte)),
                false => url += &format!("%{byte:02X}"),
            }
        }
        url.push('/');
    }
    url
}
