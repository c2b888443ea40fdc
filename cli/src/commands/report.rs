//! `moat report`: group, symbolise and explain saved reports.

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use super::Format;
use crate::message::{self, Failure, Status};
use crate::report::{self, Finding, Grouper, Skipped, Summary};

/// After this many, a file's damaged lines are only counted on stderr.
const MOST_NAMED_LINES: usize = 100;

const EXAMPLES: &str = "\
Examples:
  moat run -o report_format=json -o report=file:moat.%p.log -- ./server
  moat report moat.*.log
  moat report --debug-dir symbols/ --format json moat.log
  journalctl -u shop | moat report -

Exit status:
  0  every file was read; a damaged line is only a warning
  1  a file could not be read, or not one of its reports could; or the output failed
  2  a bad option";

/// Group, symbolise and explain saved reports
///
/// Reads what programs wrote with report_format=json, also from among other output, and shows
/// each bug once: the most serious first, then the most frequent.
#[derive(clap::Args)]
#[command(verbatim_doc_comment, after_long_help = EXAMPLES)]
pub struct Report {
    /// Text is for people, and JSON for scripts
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    /// Also look here for debug files: a .build-id tree, or files of any name [repeatable]
    #[arg(long = "debug-dir", value_name = "DIR")]
    debug_folders: Vec<PathBuf>,

    /// Files with reports; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

impl Report {
    pub fn execute(self) -> Result<u8, Failure> {
        for folder in &self.debug_folders {
            fs::read_dir(folder).map_err(|error| {
                let (folder, reason) = (folder.display(), message::reason(&error));
                Failure::new(Status::Usage, format!("--debug-dir {folder}: {reason}"))
            })?;
        }

        let mut grouper = Grouper::default();
        let mut skipped = Vec::new();
        let mut failures = 0;
        for path in &self.files {
            if let Err(error) = read_file(path, &mut grouper, &mut skipped) {
                message::say(&format!("{}: {}", name(path), message::reason(&error)));
                failures += 1;
            }
        }
        let summary = Summary::new(grouper.finish(), skipped, &self.debug_folders);
        // "No reports" would read as good news.
        let knows_nothing = failures > 0 && summary.bugs.is_empty();
        if !knows_nothing || matches!(self.format, Format::Json) {
            self.print(&summary)?;
        }
        Ok(if failures > 0 {
            Status::Failed as u8
        } else {
            0
        })
    }

    fn print(&self, summary: &Summary) -> Result<(), Failure> {
        let text = match self.format {
            Format::Text => report::text(summary),
            Format::Json => report::json(summary),
        };
        let mut output = io::stdout();
        let written = output
            .write_all(text.as_bytes())
            .and_then(|()| output.flush());
        message::ignore_closed_pipe(written).map_err(|error| {
            let message = format!("cannot write the output: {}", message::reason(&error));
            Failure::new(Status::Failed, message)
        })
    }
}

fn name(path: &Path) -> String {
    match path.to_str() {
        Some("-") => "standard input".to_owned(),
        _ => path.display().to_string(),
    }
}

fn read_file(path: &Path, grouper: &mut Grouper, skipped: &mut Vec<Skipped>) -> io::Result<()> {
    let input: Box<dyn io::Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path)?),
    };
    let file = name(path);
    let (mut records, mut damaged, mut in_text) = (0_u64, 0, 0_u64);
    report::read(BufReader::new(input), |line, finding| match finding {
        Finding::Record(record) => {
            records += 1;
            grouper.add(*record);
        }
        Finding::Damage(reason) => {
            damaged += 1;
            if damaged <= MOST_NAMED_LINES {
                message::say(&format!("{file}:{line}: skipped: {reason}"));
            }
            let file = file.clone();
            skipped.push(Skipped { file, line, reason });
        }
        Finding::TextReport => {
            in_text += 1;
            if in_text == 1 {
                message::say(&format!(
                    "{file}:{line}: reports in text are not read; \
                     run the program with report_format=json"
                ));
            }
        }
    })?;
    if damaged > MOST_NAMED_LINES {
        let more = damaged - MOST_NAMED_LINES;
        message::say(&format!(
            "{file}: {more} more skipped; --format json lists them all"
        ));
    }
    if records == 0 && (damaged > 0 || in_text > 0) {
        return Err(io::Error::other("no report in it could be read"));
    }
    Ok(())
}
