//! Finding the new members of a tree.
//!
//! This lists /proc, because not every kernel has the `children` files, and those cost a read for
//! each thread. Each process on the machine is opened only once.

use std::collections::HashMap;
use std::time::Duration;

use super::process::Process;
use super::procfs::{self, Pid, Source};

/// The newest id is only a hint, as a container may fake it.
const LONGEST_TRUST: Duration = Duration::from_millis(500);

pub struct Census {
    /// Ids and inodes of the processes that are known to be outside the tree.
    outsiders: HashMap<Pid, u64>,
    load_average: Source,
    /// The newest id at the last two counts. A process gets its id before it appears in /proc.
    newest: [Option<Pid>; 2],
    counted: Duration,
}

impl Census {
    /// For a tree that already exists.
    pub fn new() -> Self {
        Self {
            outsiders: HashMap::new(),
            load_average: Source::new("/proc/loadavg".into()),
            newest: [None; 2],
            counted: Duration::ZERO,
        }
    }

    /// For a tree that has yet to start.
    pub fn excluding_all() -> Self {
        let outsiders = procfs::list("/proc").collect();
        Self {
            outsiders,
            ..Self::new()
        }
    }

    /// Appends to `members`, always a parent before its children.
    pub fn extend(&mut self, members: &mut Vec<Process>) {
        if !self.is_stale() {
            return;
        }
        let mut listed: HashMap<Pid, u64> = procfs::list("/proc").collect();
        // Watching one's own shell must not count the watcher.
        let own = std::process::id() as Pid;
        self.outsiders
            .extend(listed.get(&own).map(|&inode| (own, inode)));
        self.outsiders
            .retain(|pid, inode| listed.get(pid) == Some(inode));
        listed.retain(|pid, _| !self.outsiders.contains_key(pid));
        for member in members.iter() {
            listed.remove(&member.pid);
        }

        let mut children: HashMap<Pid, Vec<Process>> = HashMap::new();
        for process in listed.keys().filter_map(|&pid| Process::open(pid)) {
            children
                .entry(process.stat.parent)
                .or_default()
                .push(process);
        }
        let mut next = 0;
        while let Some(member) = members.get_mut(next) {
            // A stranger may have the id of a member that was reaped since the last count.
            let own = children.remove(&member.pid).filter(|_| member.refresh());
            members.extend(own.unwrap_or_default());
            next += 1;
        }
        // Only an outsider's children are outsiders for sure: a process whose parent has just
        // ended may yet become the keeper's. The first processes have 0 for a parent.
        let mut parents: Vec<Pid> = children.keys().copied().collect();
        parents.retain(|parent| *parent == 0 || self.outsiders.contains_key(parent));
        while let Some(parent) = parents.pop() {
            for process in children.remove(&parent).unwrap_or_default() {
                self.outsiders.insert(process.pid, listed[&process.pid]);
                parents.push(process.pid);
            }
        }
    }

    fn is_stale(&mut self) -> bool {
        let text = self.load_average.read().unwrap_or_default();
        let newest = text
            .split_whitespace()
            .last()
            .and_then(|id| id.parse().ok());
        let now = procfs::now();
        if newest.is_some() && self.newest == [newest; 2] && now < self.counted + LONGEST_TRUST {
            return false;
        }
        self.newest = [self.newest[1], newest];
        self.counted = now;
        true
    }
}
