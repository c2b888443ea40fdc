//! The amounts of all processes, by process and by stack, with the frames named.

use std::collections::{BTreeMap, HashMap};

use super::amount::Amounts;
use super::ledger::Ledger;
use crate::message::{Failure, Status};
use crate::recording::{Content, Event, Playback, Process, StackId, Stacks};
use crate::report::Frame;

#[derive(Default)]
pub struct Summary {
    pub(super) processes: Vec<Member>,
    pub(super) sites: Vec<Site>,
    /// Each distinct frame, once.
    pub(super) frames: Vec<Frame>,
    pub(super) all: Amounts,
    /// How many allocations were recorded.
    pub(super) samples: u64,
    /// Whether every call was.
    pub(super) is_exact: bool,
    /// In microseconds.
    pub(super) short_life: u64,
}

pub struct Member {
    pub process: Process,
    pub amounts: Amounts,
    pub peak_microseconds: u64,
}

pub struct Site {
    /// Indexes of frames, the innermost first. There is at least one.
    pub frames: Vec<usize>,
    pub amounts: Amounts,
}

type ByStack = BTreeMap<Option<StackId>, Amounts>;

impl Summary {
    /// Of the processes with these ids, or without any, of all.
    pub fn new(mut playback: Playback, pids: &[u64], short_life: u64) -> Result<Self, Failure> {
        let mut summary = Self {
            short_life,
            is_exact: true,
            ..Self::default()
        };
        let mut by_stack = ByStack::new();
        let mut current: Option<(Process, Ledger)> = None;
        while let Some(event) = playback.next()? {
            match (event, &mut current) {
                (Event::Process(process), _) => {
                    summary.close(current.take(), &mut by_stack);
                    let is_wanted = pids.is_empty() || pids.contains(&process.pid);
                    current = is_wanted.then(|| (process, Ledger::new(short_life)));
                }
                (Event::Call(call), Some((_, ledger))) => {
                    let function = call.stack.map(|id| playback.stacks.function(id));
                    ledger.add(&call, function == Some("realloc"));
                    summary.samples += u64::from(call.result != 0);
                }
                (Event::Call(_), None) => {}
            }
        }
        summary.close(current, &mut by_stack);
        summary.check(pids)?;
        summary.name(by_stack, &mut playback.stacks);
        Ok(summary)
    }

    fn close(&mut self, current: Option<(Process, Ledger)>, by_stack: &mut ByStack) {
        let Some((process, ledger)) = current else {
            return;
        };
        self.is_exact &= process.content == Content::Trace;
        let mut member = Member {
            process,
            amounts: Amounts::default(),
            peak_microseconds: ledger.peak_microseconds,
        };
        for (stack, amounts) in ledger.finish() {
            *by_stack.entry(stack).or_default() += amounts;
            member.amounts += amounts;
        }
        self.all += member.amounts;
        self.processes.push(member);
    }

    fn check(&self, pids: &[u64]) -> Result<(), Failure> {
        let is_there = |pid: u64| self.processes.iter().any(|one| one.process.pid == pid);
        let message = match pids.iter().find(|pid| !is_there(**pid)) {
            Some(pid) => format!("the recording has no process {pid}"),
            None if self.processes.is_empty() => "the recording has no process".to_owned(),
            None => return Ok(()),
        };
        Err(Failure::new(Status::Failed, message))
    }

    fn name(&mut self, by_stack: ByStack, stacks: &mut Stacks) {
        let mut indexes = HashMap::new();
        for (id, amounts) in by_stack {
            let mut frames = id.map(|id| stacks.frames(id)).unwrap_or_default();
            if frames.is_empty() {
                frames.push(Frame::default());
            }
            let index = |frame: Frame| {
                let key = (frame.to_string(), frame.module.clone(), frame.offset);
                *indexes.entry(key).or_insert_with(|| {
                    self.frames.push(frame);
                    self.frames.len() - 1
                })
            };
            let frames = frames.into_iter().map(index).collect();
            self.sites.push(Site { frames, amounts });
        }
    }
}
