//! `moat ctl`: options, statistics, snapshots, trim and verify in a running program.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::control::{self, Client, Request, Statistics};
use crate::leaks::{Choices, Output, Standard, Viewer};
use crate::message::{self, Failure, Status};
use crate::recording::Scope;
use crate::report;

const EXAMPLES: &str = "\
Examples:
  moat run -o control=on -- ./server &
  moat ctl $! stats
  moat ctl $! set trace=sampled
  moat ctl $! snapshot monday.moat
  moat ctl $! stats --format prometheus

Exit status:
   0  done
   1  the process could not be reached or could not do it, the output failed, or verify found damage
   2  a bad option
  23  leaks found one";

/// Look into a running program, and change its options
///
/// The program must have been started with control=on. It answers its own user and root.
#[derive(clap::Args)]
#[command(verbatim_doc_comment, after_long_help = EXAMPLES, disable_help_subcommand = true)]
pub struct Ctl {
    /// Wait this long for the answer; not for leaks [default: 10 to 600, by the request]
    #[arg(long, global = true, value_name = "SECONDS")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,

    /// The process
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pid: u32,

    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print options as KEY=VALUE: all of them, or those named
    Get {
        #[arg(value_name = "KEY")]
        keys: Vec<String>,
    },
    /// Change options; if one is bad, none changes
    Set {
        #[arg(value_name = "KEY=VALUE", required = true)]
        settings: Vec<OsString>,
    },
    /// Show the memory of each heap and size class, and count violations
    #[command(visible_alias = "stats")]
    Statistics {
        /// Text is a chart for people
        #[arg(long, value_enum, default_value = "text")]
        format: Format,
    },
    /// List the blocks that nothing points to, as moat leaks --pid does
    Leaks(Choices),
    /// Save the live blocks and their stacks, for moat leaks to read and compare
    Snapshot {
        /// List every block, where those without a stack are otherwise counted by size
        #[arg(long)]
        all: bool,
        /// Where to save it; - is standard output
        file: PathBuf,
    },
    /// Give free memory back to the system
    Trim,
    /// Check every block; damage aborts the program only if it has on_error=abort
    Verify,
    /// Send a report that is marked as a test, to see where reports arrive
    TestReport,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Prometheus,
}

impl Ctl {
    pub fn execute(self) -> Result<u8, Failure> {
        super::occupy_standard_descriptors();
        let client = Client {
            pid: self.pid,
            patience: self.timeout.map(|limit| Duration::from_secs(limit.into())),
        };
        match self.action {
            Action::Get { keys } => print(&get(&client, &keys)?),
            Action::Set { settings } => client.ask(Request::Set, &join(&settings)?).map(|_| 0),
            Action::Statistics { format } => print(&statistics(&client, format)?),
            Action::Leaks(_) if self.timeout.is_some() => {
                Err(Failure::new(Status::Usage, "leaks takes no --timeout"))
            }
            Action::Leaks(choices) => Viewer::list_process(self.pid, &choices),
            Action::Snapshot { all, file } => snapshot(&client, all, &file),
            Action::Trim => print(match client.query(Request::Trim)? {
                true => "Free memory went back to the system.\n",
                false => "There was nothing to give back.\n",
            }),
            Action::Verify => match client.query::<u64>(Request::Verify)? {
                0 => print("No damage.\n"),
                count => print(&format!(
                    "Damaged blocks: {count}. See the program's reports.\n"
                ))
                .map(|_| Status::Failed as u8),
            },
            Action::TestReport => test_report(&client),
        }
    }
}

/// The program's own table decides which keys there are, as it may be of another release.
fn get(client: &Client, keys: &[String]) -> Result<String, Failure> {
    let options: Vec<(String, String)> = client.query(Request::Get)?;
    let line = |(key, value): &(_, _)| message::escape_controls(&format!("{key}={value}")) + "\n";
    if keys.is_empty() {
        return Ok(options.iter().map(line).collect());
    }
    let find = |key: &String| {
        let option = options.iter().find(|(known, _)| known == key);
        option.map(line).ok_or_else(|| {
            let problem = format!("unknown option '{key}'; get with no key lists them all");
            Failure::new(Status::Usage, problem)
        })
    };
    keys.iter().map(find).collect()
}

fn join(settings: &[OsString]) -> Result<Vec<u8>, Failure> {
    let entries: Vec<&[u8]> = settings.iter().map(|entry| entry.as_bytes()).collect();
    match entries.iter().rev().skip(1).find(|at| at.ends_with(br"\")) {
        None => Ok(entries.join(&b',')),
        Some(entry) => {
            let entry = String::from_utf8_lossy(entry);
            let problem = format!("'{entry}' ends in a backslash, so it must come last");
            Err(Failure::new(Status::Usage, problem))
        }
    }
}

fn statistics(client: &Client, format: Format) -> Result<String, Failure> {
    let counts: Statistics = client.query(Request::Statistics)?;
    let statistics = counts.completed(client.pid);
    Ok(match format {
        Format::Text => control::chart(&statistics),
        Format::Json => report::json(&statistics),
        Format::Prometheus => control::prometheus(&statistics),
    })
}

fn snapshot(client: &Client, all: bool, path: &Path) -> Result<u8, Failure> {
    let has_stacks = get(client, &["trace".into()])? != "trace=off\n";
    let scope = if all { Scope::Blocks } else { Scope::Stacks };
    let mut recording = client.ask(Request::Snapshot, &[scope as u8])?;
    save(&mut recording, path)?;
    if !has_stacks {
        let pid = client.pid;
        message::say(&format!(
            "warning: new blocks get no stacks; for those, run `moat ctl {pid} set trace=sampled`"
        ));
    }
    Ok(0)
}

fn save(recording: &mut File, path: &Path) -> Result<(), Failure> {
    if path == Path::new("-") || fs::symlink_metadata(path).is_ok_and(|old| !old.is_file()) {
        return Output::open(path, &[])?.write(|output| io::copy(recording, output).map(drop));
    }
    replace(recording, path).map_err(|error| {
        let problem = format!(
            "cannot write {}: {}",
            path.display(),
            message::reason(&error)
        );
        Failure::new(Status::Failed, problem)
    })
}

/// An older snapshot stays until the new one is whole. Only its owner may read the addresses.
fn replace(recording: &mut File, path: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    // The library's own error would name the draft.
    let mut draft = NamedTempFile::new_in(folder).map_err(|error| match error.kind() {
        ErrorKind::NotFound => io::Error::other("there is no such folder"),
        kind => kind.into(),
    })?;
    io::copy(recording, draft.as_file_mut())?;
    draft.persist(path).map(drop).map_err(|error| error.error)
}

fn test_report(client: &Client) -> Result<u8, Failure> {
    if !client.query::<bool>(Request::TestReport)? {
        let problem = format!(
            "process {} has report=none, so nothing was sent",
            client.pid
        );
        return Err(Failure::new(Status::Failed, problem));
    }
    print(&format!("Sent, with {}", get(client, &["report".into()])?))
}

fn print(text: &str) -> Result<u8, Failure> {
    Output::Standard(Standard::Output).write(|output| output.write_all(text.as_bytes()))?;
    Ok(0)
}
