//! Running tools, and explaining their failures.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::thread;

use super::failed;
use crate::message::{self, Failure};

/// What a tool prints when a part of the toolchain is missing, and Debian's package with that part.
const PACKAGES: [(&str, &str); 4] = [
    ("simde/wasm/simd128.h: No such", "libsimde-dev"),
    ("'simde/wasm/simd128.h' file not found", "libsimde-dev"),
    ("libclang_rt.builtins", "libclang-rt-19-dev-wasm32"),
    ("crt1-reactor.o: No such", "wasi-libc"),
];

/// A program, and the arguments that it always gets.
#[derive(Clone)]
pub struct Tool(pub Vec<String>);

impl Tool {
    /// `complaint` says what went wrong if the step fails, and what may help.
    pub fn step(&self, complaint: impl Into<String>) -> Step {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]).stdin(Stdio::null());
        Step {
            command,
            complaint: complaint.into(),
        }
    }

    /// All that the tool prints, if it succeeds.
    pub fn ask(&self, arguments: &[&str]) -> Option<String> {
        let answer = self.step("").with(arguments).output().ok()?;
        Some(answer.trim().to_owned())
    }
}

pub struct Step {
    command: Command,
    complaint: String,
}

impl Step {
    pub fn with(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn inside(mut self, folder: &str) -> Self {
        self.command.current_dir(folder);
        self
    }

    pub fn run(self) -> Result<(), Stop> {
        self.output().map(drop)
    }

    pub fn output(mut self) -> Result<String, Stop> {
        let output = self.command.output().map_err(|error| {
            let program = self.command.get_program().to_string_lossy();
            failed(format!("cannot run {program}: {}", message::reason(&error)))
        })?;
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if output.status.success() {
            return Ok(printed);
        }
        let complaint = match PACKAGES.iter().find(|(sign, _)| printed.contains(sign)) {
            Some((_, package)) => format!("the wasm back end needs the package {package}"),
            None if output.status.code().is_none() => {
                let program = self.command.get_program().to_string_lossy();
                format!("{program} ended with {}", output.status)
            }
            None => self.complaint,
        };
        Err(Stop {
            printed,
            failure: failed(complaint),
        })
    }
}

/// A failure whose details are shown only if it is the one that the command reports.
pub struct Stop {
    printed: String,
    failure: Failure,
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        let printed = String::new();
        Self { printed, failure }
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        show(&stop.printed);
        stop.failure
    }
}

/// Passes on what a tool printed.
pub fn show(printed: &str) {
    for line in printed.lines() {
        let line = message::escape_controls(&line.replace('\t', " "));
        let _ = writeln!(io::stderr(), "{line}");
    }
}

/// Starts the tasks in order, and none after a failure. Returns the earliest task's failure.
pub fn in_parallel<Task: Send>(
    jobs: usize,
    tasks: Vec<Task>,
    run: impl Fn(Task) -> Result<(), Stop> + Sync,
) -> Result<(), Stop> {
    let workers = jobs.min(tasks.len());
    let queue = Mutex::new(tasks.into_iter().enumerate());
    let lock = || queue.lock().expect("no task runs under the lock");
    let next = || lock().next();
    let work = || {
        while let Some((index, task)) = next() {
            if let Err(stop) = run(task) {
                lock().by_ref().for_each(drop);
                return Some((index, stop));
            }
        }
        None
    };
    let earliest = thread::scope(|scope| {
        let threads = Vec::from_iter((0..workers).map(|_| scope.spawn(work)));
        let ends = threads.into_iter().map(|thread| thread.join());
        let stops = ends.filter_map(|end| end.expect("a task that does not panic"));
        stops.min_by_key(|(index, _)| *index)
    });
    earliest.map_or(Ok(()), |(_, stop)| Err(stop))
}
