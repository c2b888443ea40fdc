//! One watch, from its start to its outcome.

mod signal;

use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{pidfd_open, PidfdFlags};

use super::census::Census;
use super::network::Network;
use super::pace::Schedule;
use super::process::Process;
use super::procfs::{self, Pid};
use super::subject::Keeper;
use super::tree::Tree;
use super::{interrupt, Interrupt, Launch, Pace, Sample};
use crate::message::{reason, Failure, Status};

pub enum Event {
    Sample(Sample),
    /// moat got a signal. The tree goes on.
    Interrupted(Interrupt),
    /// The first process has ended. Others may remain.
    Ended,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    /// `None` while the command runs, and for a process that moat did not start.
    pub status: Option<ExitStatus>,
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    /// The greatest sampled sum, or the kernel's mark for one process if that is greater.
    pub peak_rss_bytes: u64,
    /// The last sample in which no process was exiting. `None` if it was too quick for one.
    pub final_rss_bytes: Option<u64>,
    /// What watching has cost this thread.
    pub watcher_cpu_seconds: f64,
    /// The longest pause between samples, if their cost spaced them far out.
    pub slowed_to: Option<Duration>,
    /// The closing totals, and the processes that still run.
    pub totals: Sample,
}

pub struct Watch {
    root: Pid,
    tree: Tree,
    keeper: Option<Keeper>,
    /// Wakes the watcher when a process that it did not start ends. Old kernels have none.
    pidfd: Option<OwnedFd>,
    interrupts: RawFd,
    network: Network,
    schedule: Schedule,
    started: Duration,
    ended: Option<Duration>,
    /// This thread's CPU time at the start, and at the last sample.
    spent_before: Duration,
    spent: Duration,
    peak_rss_bytes: u64,
    final_rss_bytes: Option<u64>,
}

impl Watch {
    /// Returns once the command has been executed. Dropping the watch leaves it running.
    pub fn start(launch: Launch, pace: Pace) -> Result<Self, Failure> {
        let interrupts = catch_interrupts()?;
        let census = Census::excluding_all();
        let mut network = Network::default();
        network.count(std::process::id() as Pid);
        let (keeper, root, started) = Keeper::start(launch)?;
        let process = Process::open(keeper.pid());
        let process = process.ok_or_else(|| failure("cannot read /proc".into()))?;
        let tree = Tree::under_keeper(process, root, census);
        Ok(Self {
            keeper: Some(keeper),
            network,
            started,
            ..Self::new(root, tree, interrupts, pace)
        })
    }

    pub fn attach(pid: Pid, pace: Pace) -> Result<Self, Failure> {
        let interrupts = catch_interrupts()?;
        let process = Process::open(pid).filter(|process| !process.stat.has_ended);
        let mut process = process.ok_or_else(|| failure(format!("no process {pid} is running")))?;
        let status = procfs::read(&format!("/proc/{pid}/status")).unwrap_or_default();
        if let Some(owner) = procfs::field(&status, "Tgid:").filter(|&id| id != pid as u64) {
            return Err(failure(format!("{pid} is a thread of process {owner}")));
        }
        if process.resident_bytes().is_none() {
            return Err(failure(format!("{pid} is a kernel thread, or is exiting")));
        }
        let mut watch = Self::new(pid, Tree::existing(process), interrupts, pace);
        let id = rustix::process::Pid::from_raw(pid);
        watch.pidfd = id.and_then(|id| pidfd_open(id, PidfdFlags::empty()).ok());
        watch.network.count(pid);
        Ok(watch)
    }

    fn new(root: Pid, tree: Tree, interrupts: RawFd, pace: Pace) -> Self {
        Self {
            root,
            tree,
            keeper: None,
            pidfd: None,
            interrupts,
            network: Network::default(),
            schedule: Schedule::new(pace),
            started: procfs::now(),
            ended: None,
            spent_before: procfs::own_cpu_time(),
            spent: procfs::own_cpu_time(),
            peak_rss_bytes: 0,
            final_rss_bytes: None,
        }
    }

    pub fn pid(&self) -> Pid {
        self.root
    }

    pub fn elapsed(&self) -> Duration {
        let now = self.ended.unwrap_or_else(procfs::now);
        now.saturating_sub(self.started)
    }

    /// Sleeps until something happens.
    pub fn wait(&mut self) -> Event {
        loop {
            if self.ended.is_some() {
                return Event::Ended;
            }
            let pause = self.schedule.next_sample.saturating_sub(self.elapsed());
            if self.sleep(pause) {
                if let Some(interrupt) = interrupt::take() {
                    return Event::Interrupted(interrupt);
                }
            } else if self.ended.is_none() && self.elapsed() >= self.schedule.next_sample {
                if let Some(sample) = self.sample() {
                    return Event::Sample(sample);
                }
            }
        }
    }

    /// Notes the end if it comes. Returns whether there is an interrupt.
    fn sleep(&mut self, pause: Duration) -> bool {
        let keeper = self.keeper.as_ref().map(Keeper::descriptor);
        let end = keeper.or(self.pidfd.as_ref().map(AsRawFd::as_raw_fd));
        let [is_interrupted, has_ended] =
            interrupt::readable([self.interrupts, end.unwrap_or(-1)], pause);
        if has_ended || (end.is_none() && self.tree.root_has_ended()) {
            let end = self.keeper.as_mut().and_then(|keeper| {
                keeper.receive_end();
                keeper.end
            });
            self.ended = Some(end.map_or_else(procfs::now, |end| end.at));
        }
        is_interrupted
    }

    /// `None` if the first process is exiting.
    fn sample(&mut self) -> Option<Sample> {
        let now = self.elapsed();
        let (mut sample, is_whole) = self.measure();
        // This includes what the caller did with the sample before.
        let cost = procfs::own_cpu_time().saturating_sub(self.spent);
        self.schedule.sampled(now, cost);
        self.spent += cost;
        if !is_whole {
            return None;
        }
        if self.schedule.wants_proportional(now) {
            let bytes = self.tree.proportional_bytes();
            sample.pss_bytes = bytes.filter(|&bytes| bytes > 0);
            let cost = procfs::own_cpu_time().saturating_sub(self.spent);
            self.schedule.measured_proportional(now, cost);
            self.spent += cost;
        }
        // A wrapper outlives the program that it waits for, but its size is not the final one.
        if !self.tree.is_tearing_down {
            self.final_rss_bytes = Some(sample.rss_bytes);
        }
        Some(sample)
    }

    fn measure(&mut self) -> (Sample, bool) {
        let seconds = self.elapsed().as_secs_f64();
        let (mut sample, is_whole) = self.tree.sample(self.schedule.wants_counters());
        sample.seconds = seconds;
        if self.schedule.wants_counters() {
            sample.network = self.network.count(self.root);
        }
        self.peak_rss_bytes = self.peak_rss_bytes.max(sample.rss_bytes);
        (sample, is_whole)
    }

    /// The figures so far, which are final after [`Event::Ended`] or [`Self::kill`].
    pub fn outcome(&mut self) -> Outcome {
        let (mut totals, is_whole) = self.tree.sample(true);
        totals.seconds = self.elapsed().as_secs_f64();
        let in_namespace = self.keeper.as_ref().filter(|_| !is_whole);
        totals.network = self
            .network
            .count(in_namespace.map_or(self.root, Keeper::pid));
        let end = self.keeper.as_ref().and_then(|keeper| keeper.end);
        if let Some(end) = end {
            totals.counters = self.tree.settle(end.reaped);
        }
        let high_water_bytes = end.map_or(0, |end| end.high_water_bytes);
        let marks = [
            high_water_bytes,
            self.tree.high_water_bytes,
            totals.rss_bytes,
        ];
        self.peak_rss_bytes = marks.into_iter().fold(self.peak_rss_bytes, u64::max);
        Outcome {
            status: end.map(|end| ExitStatus::from_raw(end.wait_status)),
            wall_seconds: totals.seconds,
            cpu_seconds: totals.counters.cpu_nanoseconds as f64 / 1e9,
            peak_rss_bytes: self.peak_rss_bytes,
            final_rss_bytes: self
                .final_rss_bytes
                .or(is_whole.then_some(totals.rss_bytes)),
            watcher_cpu_seconds: (self.spent - self.spent_before).as_secs_f64(),
            slowed_to: self.schedule.slowed_to,
            totals,
        }
    }

    pub fn running(&mut self) -> Vec<Pid> {
        self.tree.running()
    }
}

fn catch_interrupts() -> Result<RawFd, Failure> {
    interrupt::catch().map_err(|error| failure(format!("cannot catch signals: {}", reason(&error))))
}

fn failure(message: String) -> Failure {
    Failure::new(Status::Failed, message)
}
