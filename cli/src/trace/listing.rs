//! From a playback to the output, in memory that does not grow with the number of calls.

use std::collections::HashMap;
use std::io::{self, Write};

use super::signature::function_of;
use super::{json, text, Filter};
use crate::message::{self, Failure};
use crate::recording::{Content, Event, Output, Playback, Process, StackId, Stacks};

/// Debug files are read at most once for each batch of this many events, which take 9 MiB.
const BATCH: usize = 128 << 10;
/// The stacks that are kept as text are dropped when they pass this.
const MOST_KEPT_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// If the recording is damaged, the calls before the damage are still written.
pub fn list(
    playback: Playback,
    filter: Filter,
    format: Format,
    depth: usize,
    output: Output,
) -> Result<(), Failure> {
    let mut listing = Listing {
        playback,
        filter,
        format,
        depth,
        is_reading: false,
        process: None,
        is_announced: false,
        kept: HashMap::new(),
        kept_bytes: 0,
    };
    let mut batch = Vec::new();
    let mut has_more = listing.read(&mut batch);
    if batch.is_empty() && has_more.is_err() {
        return has_more.map(drop);
    }
    output.write(|output| loop {
        for event in batch.drain(..) {
            listing.write(output, event)?;
        }
        if !matches!(has_more, Ok(true)) {
            return Ok(());
        }
        has_more = listing.read(&mut batch);
    })?;
    if !has_more? {
        for warning in listing.filter.warnings() {
            message::say(&format!("warning: {warning}"));
        }
    }
    Ok(())
}

struct Listing {
    playback: Playback,
    filter: Filter,
    format: Format,
    depth: usize,
    /// Whether the process that is being read passes the filter.
    is_reading: bool,
    /// The one that is being written, which may be an earlier one.
    process: Option<Process>,
    is_announced: bool,
    /// None for a stack that does not pass the filter.
    kept: HashMap<Option<StackId>, Option<String>>,
    kept_bytes: usize,
}

impl Listing {
    /// Returns whether there may be more.
    fn read(&mut self, batch: &mut Vec<Event>) -> Result<bool, Failure> {
        while batch.len() < BATCH {
            let Some(event) = self.playback.next()? else {
                return Ok(false);
            };
            let passes = match &event {
                Event::Process(process) if process.content != Content::Trace => {
                    return Err(self.playback.refusal("a profile, for moat profile"));
                }
                Event::Process(process) => {
                    self.is_reading = self.filter.enter(process);
                    self.is_reading
                }
                Event::Call(call) => {
                    let function = function_of(call, &self.playback.stacks);
                    self.filter.note_function(function);
                    self.is_reading && self.filter.passes_call(function, call)
                }
            };
            batch.extend(passes.then_some(event));
        }
        Ok(true)
    }

    fn write(&mut self, output: &mut dyn Write, event: Event) -> io::Result<()> {
        let call = match event {
            Event::Call(call) => call,
            Event::Process(process) => {
                (self.process, self.is_announced) = (Some(process), false);
                return Ok(());
            }
        };
        if !self.kept.contains_key(&call.stack) {
            self.keep(call.stack);
        }
        let (Some(process), Some(stack)) = (&self.process, &self.kept[&call.stack]) else {
            return Ok(());
        };
        let function = function_of(&call, &self.playback.stacks);
        if self.format == Format::Json {
            return json::call(output, process, function, &call, stack);
        }
        if !std::mem::replace(&mut self.is_announced, true) {
            text::process(output, process)?;
        }
        text::call(output, function, &call, stack)
    }

    fn keep(&mut self, id: Option<StackId>) {
        if self.kept_bytes > MOST_KEPT_BYTES {
            self.kept.clear();
            self.kept_bytes = 0;
        }
        let stacks: &mut Stacks = &mut self.playback.stacks;
        let frames = id.map(|id| stacks.frames(id)).unwrap_or_default();
        let shown = &frames[..frames.len().min(self.depth)];
        let text = self
            .filter
            .passes_stack(&frames)
            .then(|| match self.format {
                Format::Text => text::stack(shown),
                Format::Json => json::stack(shown),
            });
        self.kept_bytes += text.as_ref().map_or(0, String::len);
        self.kept.insert(id, text);
    }
}
