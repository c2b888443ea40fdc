//! The calls of several recordings, one process after another. It warns of what is missing.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::vec;

use super::framing::failure;
use super::{Call, Content, Process, Reader, Record, Stacks};
use crate::message::{self, Failure, Status};

/// After this many, warnings are only counted.
const MOST_WARNINGS: usize = 10;

pub enum Input {
    Path(PathBuf),
    /// With what errors call it.
    Stream(Box<dyn Read>, &'static str),
}

pub enum Event {
    /// Its content is a trace or a profile. `exec` begins another with the same id.
    Process(Process),
    Call(Call),
}

pub struct Playback {
    pub stacks: Stacks,
    inputs: vec::IntoIter<Input>,
    reader: Option<(Reader<Box<dyn Read>>, PathBuf)>,
    /// The latest process, until its end record.
    running: Option<Process>,
    warnings: usize,
}

impl Playback {
    pub(super) fn new(inputs: Vec<Input>, stacks: Stacks) -> Self {
        Self {
            stacks,
            inputs: inputs.into_iter(),
            reader: None,
            running: None,
            warnings: 0,
        }
    }

    /// Not to be called again after it has given `None`.
    pub fn next(&mut self) -> Result<Option<Event>, Failure> {
        while let Some(record) = self.next_record()? {
            match record {
                Record::Call(call) => return Ok(Some(Event::Call(call))),
                Record::Process(process) => return self.begin(process).map(Some),
                Record::Warning(text) => self.warn(&text),
                Record::End(_) => self.running = None,
                _ => {}
            }
        }
        self.leave_process(None);
        if self.warnings > MOST_WARNINGS {
            message::say(&format!("{} more warnings", self.warnings - MOST_WARNINGS));
        }
        Ok(None)
    }

    /// About the input that is being read.
    pub fn refusal(&self, words: &str) -> Failure {
        let name = self.reader.as_ref().map_or(Path::new(""), |(_, name)| name);
        Failure::new(Status::Failed, format!("{}: {words}", name.display()))
    }

    fn next_record(&mut self) -> Result<Option<Record>, Failure> {
        loop {
            if let Some((reader, _)) = &mut self.reader {
                if let Some(record) = reader.next(&mut self.stacks)? {
                    return Ok(Some(record));
                }
            }
            let (input, name): (Box<dyn Read>, _) = match self.inputs.next() {
                None => return Ok(None),
                Some(Input::Stream(stream, name)) => (stream, name.into()),
                Some(Input::Path(path)) => {
                    let file = File::open(&path).map_err(|error| failure(&path, &error))?;
                    (Box::new(file), path)
                }
            };
            self.reader = Some((Reader::new(input, &name)?, name));
        }
    }

    fn begin(&mut self, process: Process) -> Result<Event, Failure> {
        match process.content {
            Content::Trace | Content::Profile => {}
            Content::Snapshot => return Err(self.refusal("a snapshot, for moat leaks")),
            Content::Unknown => return Err(self.refusal("neither a trace nor a profile")),
        }
        self.leave_process(Some(process.pid));
        self.running = Some(process.clone());
        Ok(Event::Process(process))
    }

    fn leave_process(&mut self, next_pid: Option<u64>) {
        let is_cut_short = |process: &Process| Some(process.pid) != next_pid;
        if self.running.as_ref().is_some_and(is_cut_short) {
            self.warn(
                "its recording has no end: it was killed, is still running, \
                 or became a program that is not recorded",
            );
        }
        self.running = None;
    }

    fn warn(&mut self, text: &str) {
        self.warnings += 1;
        if self.warnings <= MOST_WARNINGS {
            message::say(&match &self.running {
                Some(Process { pid, program, .. }) => {
                    format!("warning: process {pid} ({program}): {text}")
                }
                None => format!("warning: {text}"),
            });
        }
    }
}
