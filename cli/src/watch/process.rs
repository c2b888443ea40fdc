//! One process's figures.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::procfs::{self, field, Pid, Source, Stat};
use super::Counters;

pub struct Process {
    pub pid: Pid,
    pub stat: Stat,
    /// Its own and its reaped children's, but for the switches, which /proc does not pass up.
    pub counters: Counters,
    pub disk_is_known: bool,
    /// The kernel's high-water mark, when first and last read.
    pub high_water_bytes: Option<[u64; 2]>,
    own_cpu_nanoseconds: u64,
    thread_switches: HashMap<Pid, [u64; 2]>,
    stat_file: Source,
    statm_file: Source,
    io_file: Source,
}

impl Process {
    pub fn open(pid: Pid) -> Option<Self> {
        let source = |name| Source::new(format!("/proc/{pid}/{name}"));
        Some(Self {
            pid,
            stat: Stat::parse(&source("stat").read()?)?,
            counters: Counters::default(),
            disk_is_known: true,
            high_water_bytes: None,
            own_cpu_nanoseconds: 0,
            thread_switches: HashMap::new(),
            stat_file: source("stat"),
            statm_file: source("statm"),
            io_file: source("io"),
        })
    }

    /// False once the process has been reaped.
    pub fn refresh(&mut self) -> bool {
        match self.stat_file.read().as_deref().and_then(Stat::parse) {
            Some(stat) if stat.birth == self.stat.birth => self.stat = stat,
            _ => return false,
        }
        true
    }

    /// `None` from the moment that the process gives up its memory to exit.
    pub fn resident_bytes(&mut self) -> Option<u64> {
        let parse = |text: &str| procfs::resident_bytes(text).filter(|&bytes| bytes > 0);
        let own = self.statm_file.read().as_deref().and_then(parse);
        own.or_else(|| self.of_other_thread("statm", parse))
    }

    pub fn proportional_bytes(&self) -> Option<u64> {
        let parse = |text: &str| field(text, "Pss:")?.checked_mul(1024);
        let own = procfs::read(&format!("/proc/{}/smaps_rollup", self.pid));
        let own = own.as_deref().and_then(parse);
        own.or_else(|| self.of_other_thread("smaps_rollup", parse))
    }

    /// The first thread's files show no memory if it has ended before the others.
    fn of_other_thread(&self, name: &str, parse: impl Fn(&str) -> Option<u64>) -> Option<u64> {
        let folder = format!("/proc/{}/task", self.pid);
        let (thread, _) = procfs::list(&folder).find(|&(thread, _)| thread != self.pid)?;
        parse(&procfs::read(&format!("{folder}/{thread}/{name}"))?)
    }

    /// Between `vfork` and `exec` a child shows its parent's memory as its own. The figures of a
    /// forked child differ from the start, because `fork` does not copy the pages of files.
    pub fn borrows_memory(&mut self) -> bool {
        if self.stat.has_executed {
            return false;
        }
        let parents = procfs::read(&format!("/proc/{}/statm", self.stat.parent));
        // It may have executed since the caller read its size.
        parents == self.statm_file.read() || (self.refresh() && self.stat.has_executed)
    }

    pub fn count(&mut self) {
        let own_cpu = procfs::cpu_time(self.pid).map(|time| time.as_nanos() as u64);
        let own_cpu = own_cpu.unwrap_or(procfs::ticks_to_nanoseconds(self.stat.own_ticks));
        // A process that has not run has switched no context.
        if own_cpu != self.own_cpu_nanoseconds {
            self.own_cpu_nanoseconds = own_cpu;
            self.count_threads();
            self.count_disk();
        }
        let reaped_cpu = procfs::ticks_to_nanoseconds(self.stat.reaped_ticks);
        self.counters.cpu_nanoseconds = own_cpu + reaped_cpu;
        self.counters.minor_faults = self.stat.minor_faults.iter().sum();
        self.counters.major_faults = self.stat.major_faults.iter().sum();
    }

    /// The share of the children that it has reaped. The disk traffic includes its own.
    pub fn reaped(&self) -> Counters {
        Counters {
            cpu_nanoseconds: procfs::ticks_to_nanoseconds(self.stat.reaped_ticks),
            minor_faults: self.stat.minor_faults[1],
            major_faults: self.stat.major_faults[1],
            voluntary_switches: 0,
            involuntary_switches: 0,
            ..self.counters
        }
    }

    /// Without that of reaped children.
    pub fn first_threads_disk(&self) -> Counters {
        let text = procfs::read(&format!("/proc/{0}/task/{0}/io", self.pid)).unwrap_or_default();
        Counters {
            disk_read_bytes: field(&text, "read_bytes:").unwrap_or(0),
            disk_written_bytes: field(&text, "write_bytes:").unwrap_or(0),
            ..Counters::default()
        }
    }

    fn count_disk(&mut self) {
        let text = self.io_file.read().unwrap_or_default();
        match field(&text, "read_bytes:").zip(field(&text, "write_bytes:")) {
            Some((read, written)) => {
                self.counters.disk_read_bytes = read;
                self.counters.disk_written_bytes = written;
                self.disk_is_known = true;
            }
            // The file of an exiting process is closed even to its owner.
            None => self.disk_is_known &= self.resident_bytes().is_none(),
        }
    }

    fn count_threads(&mut self) {
        let folder = format!("/proc/{}/task", self.pid);
        let threads: Vec<Pid> = match self.stat.threads {
            1 => vec![self.pid],
            _ => procfs::list(&folder).map(|(thread, _)| thread).collect(),
        };
        for &thread in &threads {
            let status = procfs::read(&format!("{folder}/{thread}/status")).unwrap_or_default();
            self.count_thread(thread, &status);
        }
        let living: HashSet<Pid> = threads.into_iter().collect();
        // A listing may miss a living thread while others end, and it must not count afresh.
        self.thread_switches.retain(|thread, _| {
            living.contains(thread) || Path::new(&format!("{folder}/{thread}")).exists()
        });
    }

    fn count_thread(&mut self, thread: Pid, status: &str) -> Option<()> {
        let voluntary = field(status, "voluntary_ctxt_switches:")?;
        let involuntary = field(status, "nonvoluntary_ctxt_switches:")?;
        let before = self
            .thread_switches
            .insert(thread, [voluntary, involuntary]);
        let before = before.unwrap_or_default();
        self.counters.voluntary_switches += voluntary.saturating_sub(before[0]);
        self.counters.involuntary_switches += involuntary.saturating_sub(before[1]);

        let mark = field(status, "VmHWM:")? * 1024;
        self.high_water_bytes.get_or_insert([mark; 2])[1] = mark;
        Some(())
    }
}
