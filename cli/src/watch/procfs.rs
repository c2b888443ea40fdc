//! The files of /proc, and the kernel's clocks.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirEntryExt, FileExt};
use std::time::Duration;

pub type Pid = i32;

/// `PF_FORKNOEXEC` among a task's flags.
const HAS_NOT_EXECUTED: u64 = 0x40;
/// A tree may have more processes than moat may have descriptors.
const HIGHEST_KEPT_DESCRIPTOR: i32 = 200;

/// A file that is read again and again. Keeping it open halves the cost.
pub struct Source {
    path: String,
    file: Option<File>,
}

impl Source {
    pub fn new(path: String) -> Self {
        Self { path, file: None }
    }

    pub fn read(&mut self) -> Option<String> {
        let file = self.file.take().or_else(|| File::open(&self.path).ok())?;
        let text = read_whole(&file);
        if file.as_raw_fd() <= HIGHEST_KEPT_DESCRIPTOR {
            self.file = Some(file);
        }
        text
    }
}

/// For files that the kernel writes as one record, so that a short read is the end.
pub fn read(path: &str) -> Option<String> {
    read_whole(&File::open(path).ok()?)
}

fn read_whole(file: &File) -> Option<String> {
    let mut bytes = vec![0; 4096];
    loop {
        let length = file.read_at(&mut bytes, 0).ok()?;
        if length < bytes.len() {
            // A process's name may hold any bytes.
            return Some(String::from_utf8_lossy(&bytes[..length]).into_owned());
        }
        bytes.resize(length * 4, 0);
    }
}

/// The ids in /proc or in a `task` folder. The inode tells apart two holders of one id.
pub fn list(folder: &str) -> impl Iterator<Item = (Pid, u64)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.ino())))
}

/// The number on the line that begins with `label`.
pub fn field(text: &str, label: &str) -> Option<u64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
    rest.split_ascii_whitespace().next()?.parse().ok()
}

/// /proc/PID/stat. The faults are the process's own, then those of the children it has reaped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stat {
    pub parent: Pid,
    pub has_ended: bool,
    pub has_executed: bool,
    pub ignores_children: bool,
    pub threads: u64,
    pub birth: u64,
    pub minor_faults: [u64; 2],
    pub major_faults: [u64; 2],
    pub own_ticks: u64,
    pub reaped_ticks: u64,
}

impl Stat {
    pub fn parse(text: &str) -> Option<Self> {
        // The name before this may itself hold spaces and brackets.
        let fields: Vec<&str> = text.rsplit_once(") ")?.1.splitn(33, ' ').collect();
        // Numbered as in proc(5).
        let number = |position: usize| fields.get(position - 3)?.parse::<u64>().ok();
        let pair = |position| number(position)?.checked_add(number(position + 1)?);
        let threads = number(20)?;
        Some(Self {
            parent: number(4)?.try_into().ok()?,
            // The first thread is a zombie from its own end, even if others go on.
            has_ended: matches!(fields[0], "Z" | "X") && threads <= 1,
            has_executed: number(9)? & HAS_NOT_EXECUTED == 0,
            ignores_children: number(33)? & 1 << (libc::SIGCHLD - 1) != 0,
            threads,
            birth: number(22)?,
            minor_faults: [number(10)?, number(11)?],
            major_faults: [number(12)?, number(13)?],
            own_ticks: pair(14)?,
            reaped_ticks: pair(16)?,
        })
    }
}

pub fn resident_bytes(statm: &str) -> Option<u64> {
    let pages: u64 = statm.split(' ').nth(1)?.parse().ok()?;
    pages.checked_mul(configured(libc::_SC_PAGESIZE))
}

pub fn ticks_to_nanoseconds(ticks: u64) -> u64 {
    ticks.saturating_mul(1_000_000_000 / configured(libc::_SC_CLK_TCK))
}

fn configured(name: libc::c_int) -> u64 {
    // SAFETY: no pointers.
    unsafe { libc::sysconf(name) as u64 }
}

/// Finer than the ticks in `stat`.
pub fn cpu_time(pid: Pid) -> Option<Duration> {
    let mut id = 0;
    // SAFETY: the pointer outlives the call.
    (unsafe { libc::clock_getcpuclockid(pid, &mut id) } == 0).then(|| clock(id))?
}

/// Unlike an `Instant`, this can be passed between processes.
pub fn now() -> Duration {
    clock(libc::CLOCK_MONOTONIC).expect("Linux has a monotonic clock")
}

pub fn own_cpu_time() -> Duration {
    clock(libc::CLOCK_THREAD_CPUTIME_ID).unwrap_or_default()
}

fn clock(id: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the pointer outlives the call.
    let status = unsafe { libc::clock_gettime(id, &mut time) };
    (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}
