//! A folder for each test, and waiting for rows rather than for time.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const MOAT: &str = env!("CARGO_BIN_EXE_moat");
/// What subject.c fills.
pub const BLOCK: f64 = (64 << 20) as f64;
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Without the empty cells.
pub type Row = HashMap<String, f64>;

pub struct Site(TempDir);

impl Site {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With `./subject`.
    pub fn with_subject() -> Self {
        let site = Self::new();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/monitor/subject.c");
        site.tool("cc", &[source, "-pthread", "-o", "subject"]);
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn tool(&self, program: &str, arguments: &[&str]) {
        assert!(self.command(program, arguments).status().unwrap().success());
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).args(arguments);
        // SAFETY: `signal` is async-signal-safe. A background job inherits an ignored SIGINT.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            })
        };
        command
    }

    pub fn monitor(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(MOAT, &["monitor", "--out", "out"]);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.monitor(arguments).output().unwrap()
    }

    /// With frequent samples.
    pub fn start(&self, arguments: &[&str]) -> Child {
        spawn(self.monitor(&["--interval", "0.01"]).args(arguments))
    }

    pub fn rows(&self) -> Vec<Row> {
        let text = fs::read_to_string(self.path("out/samples.csv")).unwrap_or_default();
        parse_rows(&text[..text.rfind('\n').unwrap_or(0)])
    }

    pub fn wait_for_row(&self, wanted: impl Fn(&Row) -> bool) -> Row {
        wait_for(|| self.rows().into_iter().find(&wanted))
    }

    /// A row whose sample began after this call.
    pub fn fresh_row(&self) -> Row {
        let index = self.rows().len() + 1;
        wait_for(|| self.rows().into_iter().nth(index))
    }

    pub fn summary(&self) -> Value {
        serde_json::from_str(&self.read("out/summary.json")).unwrap()
    }

    #[track_caller]
    pub fn figure(&self, name: &str) -> f64 {
        self.summary()[name].as_f64().unwrap()
    }
}

pub fn parse_rows(text: &str) -> Vec<Row> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let filled = |(name, cell): (String, Option<f64>)| Some((name, cell?));
    let rows = reader.deserialize::<HashMap<String, Option<f64>>>();
    rows.map(|row| row.unwrap().into_iter().filter_map(filled).collect())
        .collect()
}

#[track_caller]
pub fn wait_for<T>(attempt: impl Fn() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn spawn(command: &mut Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    command.stderr(Stdio::piped()).spawn().unwrap()
}

#[track_caller]
pub fn await_ready(child: &mut Child) {
    let mut line = String::new();
    BufReader::with_capacity(1, child.stdout.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    assert_eq!(line, "ready\n");
}

/// Closes its input and expects success. Returns its stderr.
#[track_caller]
pub fn finish(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

pub fn signal(child: &Child, signal: i32) {
    // SAFETY: no pointers.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

#[track_caller]
pub fn assert_refused(output: Output, status: i32, words: &str) {
    let said = String::from_utf8_lossy(&output.stderr).contains(words);
    assert!(
        output.status.code() == Some(status) && said && output.stdout.is_empty(),
        "{output:?}"
    );
}

#[track_caller]
pub fn assert_blocks(bytes: f64, blocks: f64) {
    let range = blocks * BLOCK * 0.95..(blocks + 0.4) * BLOCK;
    assert!(range.contains(&bytes), "{bytes} is not {blocks} blocks");
}
