//! What the command itself says on stderr, and the statuses with which it gives up.

use std::io::{self, Write};
use std::{mem, ptr};

/// The last three follow `env`, `nice` and the shells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Failed = 1,
    Usage = 2,
    BadInstallation = 125,
    CannotExecute = 126,
    NotFound = 127,
}

#[derive(Debug)]
pub struct Failure {
    pub status: Status,
    pub message: String,
}

impl Failure {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { status, message }
    }
}

/// Writes one line to stderr. A stderr that is closed, full or a broken pipe loses the line and
/// nothing else: a warning must never keep a program from running.
pub fn say(message: &str) {
    let line = format!("moat: {}\n", escape_controls(message));
    ignoring_sigpipe(|| {
        let _ = io::stderr().write_all(line.as_bytes());
    });
}

/// A reader that has had enough is no failure.
pub fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// Writes to stdout.
pub fn print_lines(mut lines: impl Iterator<Item = String>) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    ignore_closed_pipe(lines.try_for_each(|line| writeln!(out, "{line}"))).map_err(|error| {
        let message = format!("cannot write to standard output: {}", reason(&error));
        Failure::new(Status::Failed, message)
    })
}

/// Whether a terminal might act on the character, or reorder the text around it.
pub fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// File names and reports may hold newlines and terminal escapes.
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_control(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

fn ignoring_sigpipe(work: impl FnOnce()) {
    // SAFETY: all zeros is a valid `sigaction`, and each pointer outlives its call.
    unsafe {
        let mut ignore: libc::sigaction = mem::zeroed();
        let mut inherited: libc::sigaction = mem::zeroed();
        ignore.sa_sigaction = libc::SIG_IGN;
        libc::sigaction(libc::SIGPIPE, &ignore, &mut inherited);
        work();
        libc::sigaction(libc::SIGPIPE, &inherited, ptr::null_mut());
    }
}

/// The system's words for an error, without Rust's "(os error 2)".
pub fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    match text.split_once(" (os error") {
        Some((words, _)) => words.to_owned(),
        None => text,
    }
}
