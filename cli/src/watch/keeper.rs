//! The keeper: a fresh `moat` between the watcher and the command.
//!
//! A child's `ru_maxrss` starts at the size of the process that forked it, so that process must be
//! small. The keeper also adopts this tree's orphans and no others, and times the exit however
//! busy the watcher is.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;
use std::{env, mem, ptr};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::procfs::{self, Pid};
use super::Counters;
use crate::launch::{self, Environment};
use crate::message::Status;

/// The unit of `ru_inblock` and `ru_oublock`.
const BLOCK_BYTES: u64 = 512;

#[derive(Deserialize, Serialize)]
pub struct Order {
    pub path: OsString,
    pub arguments: Vec<OsString>,
    pub environment: Vec<(OsString, Option<OsString>)>,
    pub blocked_signals: Vec<i32>,
    pub ignores_broken_pipes: bool,
}

#[derive(Deserialize, Serialize)]
pub enum Start {
    Running { pid: Pid, at: Duration },
    Failed { not_found: bool, message: String },
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct End {
    pub at: Duration,
    pub wait_status: i32,
    pub high_water_bytes: u64,
    pub reaped: Counters,
}

pub fn send(socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let body = serde_json::to_vec(message)?;
    // std sends with MSG_NOSIGNAL, so a peer that has gone raises no SIGPIPE.
    (&*socket).write_all(&[&body.len().to_ne_bytes(), &body[..]].concat())
}

pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let mut length = 0usize.to_ne_bytes();
    socket.read_exact(&mut length)?;
    let mut body = Vec::new();
    socket
        .take(usize::from_ne_bytes(length) as u64)
        .read_to_end(&mut body)?;
    Ok(serde_json::from_slice(&body)?)
}

/// The keeper's whole life. It starts with every signal blocked, and they stay so.
pub fn keep(descriptor: RawFd) -> io::Result<()> {
    // SAFETY: the watcher passed this descriptor for the keeper to own, and it is open.
    let watcher = unsafe {
        if libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) != 0 {
            return Err(io::Error::last_os_error());
        }
        libc::prctl(libc::PR_SET_NAME, b"moat-keeper\0".as_ptr());
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1usize);
        UnixStream::from_raw_fd(descriptor)
    };
    let start = start(receive(&watcher)?)?;
    // A pipe must see its end when the command closes it.
    for standard in (0..3).filter(|&standard| standard != watcher.as_raw_fd()) {
        // SAFETY: nothing here uses the standard descriptors from now on.
        unsafe { libc::close(standard) };
    }
    send(&watcher, &start)?;
    if let Start::Running { pid, .. } = start {
        send(&watcher, &wait_for(pid)?)?;
        // The watcher can find the orphans only while they are the keeper's.
        io::copy(&mut &watcher, &mut io::sink())?;
    }
    while reap(libc::WNOHANG).is_ok_and(|(pid, _)| pid != 0) {}
    Ok(())
}

fn start(order: Order) -> io::Result<Start> {
    for (name, value) in &order.environment {
        match value {
            Some(value) => env::set_var(name, value),
            None => env::remove_var(name),
        }
    }
    let environment = Environment::inherited();
    let (from_child, mut to_keeper) = UnixStream::pair()?;
    // SAFETY: the keeper has one thread, so its child may do anything.
    let (on_child, pid) = unsafe { (libc::signal(libc::SIGCHLD, libc::SIG_DFL), libc::fork()) };
    if pid < 0 {
        return Err(io::Error::last_os_error());
    }
    if pid == 0 {
        restore_signals(&order, on_child);
        let _ = to_keeper.write_all(&(procfs::now().as_nanos() as u64).to_ne_bytes());
        let failure = launch::exec(Path::new(&order.path), &order.arguments, &environment);
        let not_found = failure.status == Status::NotFound;
        let message = failure.message;
        let _ = send(&to_keeper, &Start::Failed { not_found, message });
        // SAFETY: no pointers.
        unsafe { libc::_exit(failure.status as i32) }
    }
    drop(to_keeper);
    let mut nanoseconds = [0; 8];
    (&from_child).read_exact(&mut nanoseconds)?;
    let at = Duration::from_nanos(u64::from_ne_bytes(nanoseconds));
    // A successful `exec` closes the socket.
    Ok(receive(&from_child).unwrap_or(Start::Running { pid, at }))
}

fn restore_signals(order: &Order, on_child: libc::sighandler_t) {
    // SAFETY: all zeros is an empty `sigset_t`, and the pointers outlive the calls.
    unsafe {
        libc::signal(libc::SIGCHLD, on_child);
        if order.ignores_broken_pipes {
            libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        }
        let mut mask: libc::sigset_t = mem::zeroed();
        for &signal in &order.blocked_signals {
            libc::sigaddset(&mut mask, signal);
        }
        libc::sigprocmask(libc::SIG_SETMASK, &mask, ptr::null_mut());
    }
}

fn wait_for(command: Pid) -> io::Result<End> {
    let wait_status = loop {
        match reap(0)? {
            (pid, status) if pid == command => break status,
            _orphan => continue,
        }
    };
    let at = procfs::now();
    while reap(libc::WNOHANG).is_ok_and(|(pid, _)| pid != 0) {}
    // SAFETY: all zeros is a valid `rusage`, and the pointer outlives the call.
    let usage = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let nanoseconds = |time: libc::timeval| (time.tv_sec * 1_000_000 + time.tv_usec) as u64 * 1000;
    Ok(End {
        at,
        wait_status,
        high_water_bytes: usage.ru_maxrss as u64 * 1024,
        reaped: Counters {
            cpu_nanoseconds: nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime),
            minor_faults: usage.ru_minflt as u64,
            major_faults: usage.ru_majflt as u64,
            voluntary_switches: usage.ru_nvcsw as u64,
            involuntary_switches: usage.ru_nivcsw as u64,
            disk_read_bytes: usage.ru_inblock as u64 * BLOCK_BYTES,
            disk_written_bytes: usage.ru_oublock as u64 * BLOCK_BYTES,
        },
    })
}

fn reap(flags: i32) -> io::Result<(Pid, i32)> {
    let mut status = 0;
    // SAFETY: the pointer outlives the call.
    match unsafe { libc::waitpid(-1, &mut status, flags | libc::__WALL) } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok((pid, status)),
    }
}
