//! The sum over a process tree.
//!
//! Reaping a child moves its counters into its parent's. Parents are read first, so a child that
//! is reaped during a sample is missed once and never counted twice, and totals never fall.

use super::census::Census;
use super::process::Process;
use super::procfs::Pid;
use super::{Counters, Sample};

pub struct Tree {
    /// Parents before their children.
    members: Vec<Process>,
    census: Census,
    root: Pid,
    /// A member only for what it has reaped.
    keeper: Option<Pid>,
    /// What the processes that have gone did not pass up to a member.
    departed: Counters,
    departed_hid_disk: bool,
    baseline: Counters,
    total: Counters,
    pub high_water_bytes: u64,
    /// Whether some process was giving up its memory at the last sample.
    pub is_tearing_down: bool,
}

impl Tree {
    pub fn under_keeper(keeper: Process, root: Pid, census: Census) -> Self {
        Self {
            keeper: Some(keeper.pid),
            baseline: keeper.first_threads_disk(),
            members: [keeper].into_iter().chain(Process::open(root)).collect(),
            census,
            root,
            departed: Counters::default(),
            departed_hid_disk: false,
            total: Counters::default(),
            high_water_bytes: 0,
            is_tearing_down: false,
        }
    }

    /// Counts from now.
    pub fn existing(root: Process) -> Self {
        let pid = root.pid;
        let mut tree = Self::under_keeper(root, pid, Census::new());
        tree.members.truncate(1);
        tree.keeper = None;
        tree.baseline = Counters::default();
        tree.sample(true);
        tree.baseline = std::mem::take(&mut tree.total);
        tree
    }

    /// Also says whether the root still had its memory after all the others were read.
    pub fn sample(&mut self, with_counters: bool) -> (Sample, bool) {
        self.refresh(with_counters);
        let mut sample = Sample::default();
        let mut root_is_whole = false;
        let mut is_tearing_down = false;
        let root = self.root;
        for process in self.living().rev() {
            let Some(bytes) = process.resident_bytes() else {
                is_tearing_down = true;
                continue;
            };
            root_is_whole |= process.pid == root;
            sample.processes += 1;
            sample.threads += process.stat.threads;
            if !process.borrows_memory() {
                sample.rss_bytes += bytes;
            }
        }
        self.is_tearing_down = is_tearing_down;
        if with_counters {
            sample.counters = self.add_up();
            sample.disk_is_known =
                !self.departed_hid_disk && self.members.iter().all(|member| member.disk_is_known);
        }
        (sample, root_is_whole)
    }

    /// `None` if that of any process is hidden.
    pub fn proportional_bytes(&mut self) -> Option<u64> {
        let of = |process: &mut Process| match process.proportional_bytes() {
            Some(_) if process.borrows_memory() => Some(0),
            None if process.resident_bytes().is_none() => Some(0),
            bytes => bytes,
        };
        self.living().map(of).sum()
    }

    /// The totals at the end, given the kernel's exact ones for all that the keeper has reaped.
    pub fn settle(&mut self, reaped: Counters) -> Counters {
        let survivors = self
            .members
            .iter()
            .filter(|each| Some(each.pid) != self.keeper);
        let departed = Counters {
            voluntary_switches: 0,
            involuntary_switches: 0,
            ..self.departed
        };
        let exact = survivors.fold(reaped.plus(departed), |sum, each| sum.plus(each.counters));
        self.total.at_least(exact)
    }

    pub fn root_has_ended(&mut self) -> bool {
        let root = self.members.iter_mut().find(|each| each.pid == self.root);
        !root.is_some_and(|root| root.refresh() && !root.stat.has_ended)
    }

    pub fn running(&mut self) -> Vec<Pid> {
        self.refresh(false);
        self.living().map(|process| process.pid).collect()
    }

    fn living(&mut self) -> impl DoubleEndedIterator<Item = &mut Process> {
        let keeper = self.keeper;
        let members = self.members.iter_mut();
        members.filter(move |each| Some(each.pid) != keeper && !each.stat.has_ended)
    }

    fn refresh(&mut self, with_counters: bool) {
        self.census.extend(&mut self.members);
        let mut gone = Vec::new();
        self.members.retain_mut(|process| {
            let is_there = process.refresh();
            if !is_there {
                gone.push((
                    process.pid,
                    process.stat.parent,
                    process.counters,
                    process.disk_is_known,
                ));
            } else if with_counters {
                process.count();
            }
            is_there
        });
        for &(_, parent, counters, disk_is_known) in &gone {
            let is_passed_up = match self.members.iter().find(|each| each.pid == parent) {
                Some(parent) => !parent.stat.ignores_children,
                None => gone.iter().any(|&(pid, ..)| pid == parent),
            };
            let switches = Counters {
                voluntary_switches: counters.voluntary_switches,
                involuntary_switches: counters.involuntary_switches,
                ..Counters::default()
            };
            let kept = if is_passed_up { switches } else { counters };
            self.departed = self.departed.plus(kept);
            self.departed_hid_disk |= !is_passed_up && !disk_is_known;
        }
    }

    fn add_up(&mut self) -> Counters {
        let mut sum = self.departed;
        for process in &self.members {
            if Some(process.pid) == self.keeper {
                sum = sum.plus(process.reaped());
                continue;
            }
            sum = sum.plus(process.counters);
            // A mark that has not risen may date from before the watch.
            let risen = process
                .high_water_bytes
                .filter(|[first, last]| last > first);
            self.high_water_bytes = self.high_water_bytes.max(risen.map_or(0, |marks| marks[1]));
        }
        self.total = self.total.at_least(sum.minus(self.baseline));
        self.total
    }
}
