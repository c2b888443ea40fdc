//! The keeper: a fresh `moat` between the watcher and the command.
//!
//! A child's `ru_maxrss` starts at the size of the process that forked it, so that process must be
//! small. The keeper also adopts this tree's orphans and no others, and times the exit however
//! busy the watcher is.

use std::ffi::{CString, OsString};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;
use std::{env, mem, ptr};

use super::procfs::{self, Pid};
use super::protocol::{receive, send, AnyOrphans, End, Order, Start, WATCHER_DIED};
use super::Counters;
use crate::launch::{self, Environment};
use crate::message::Status;

/// The unit of `ru_inblock` and `ru_oublock`.
const BLOCK_BYTES: u64 = 512;

/// The keeper's whole life. It starts with every signal blocked, so that it outlives the command.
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
        while let Ok(AnyOrphans) = receive(&watcher) {
            send(&watcher, &reap_ended())?;
        }
    }
    reap_ended();
    Ok(())
}

fn start(order: Order) -> io::Result<Start> {
    for (name, value) in &order.environment {
        match value {
            Some(value) => env::set_var(name, value),
            None => env::remove_var(name),
        }
    }
    let (from_child, to_keeper) = UnixStream::pair()?;
    let pid = fork_and_execute(&order, &to_keeper)?;
    drop(to_keeper);
    if order.has_own_group {
        die_with_watcher();
    }
    let mut nanoseconds = [0; 8];
    (&from_child).read_exact(&mut nanoseconds)?;
    let at = Duration::from_nanos(u64::from_ne_bytes(nanoseconds));
    // A successful `exec` closes the socket.
    Ok(receive(&from_child).unwrap_or(Start::Running { pid, at }))
}

/// Takes the whole group along. A signal that came earlier is still pending.
fn die_with_watcher() {
    extern "C" fn kill_group(_: libc::c_int) {
        // SAFETY: no pointers, and both calls are async-signal-safe.
        unsafe { libc::kill(-libc::getpid(), libc::SIGKILL) };
    }
    // SAFETY: all zeros is a valid `sigset_t`, and the pointers outlive the calls.
    unsafe {
        let mut mask: libc::sigset_t = mem::zeroed();
        libc::sigaddset(&mut mask, WATCHER_DIED);
        libc::signal(WATCHER_DIED, kill_group as *const () as usize);
        libc::sigprocmask(libc::SIG_UNBLOCK, &mask, ptr::null_mut());
    }
}

/// Every page of code that the child touches counts towards the command's peak, so all is made
/// ready beforehand.
fn fork_and_execute(order: &Order, to_keeper: &UnixStream) -> io::Result<Pid> {
    let c_string = |text: &OsString| CString::new(text.as_bytes());
    let path = c_string(&order.path)?;
    let arguments: Result<Vec<_>, _> = order.arguments.iter().map(c_string).collect();
    let arguments = arguments?;
    let pointers = arguments.iter().map(|argument| argument.as_ptr());
    let pointers: Vec<_> = pointers.chain([ptr::null()]).collect();
    let (path, argv, socket) = (path.as_ptr(), pointers.as_ptr(), to_keeper.as_raw_fd());
    // SAFETY: the keeper has one thread, so its child may do anything. All zeros is a valid
    // `sigset_t` and `timespec`, `argv` ends in NULL, and the pointers outlive the calls.
    unsafe {
        let mut now: libc::timespec = mem::zeroed();
        let mut mask: libc::sigset_t = mem::zeroed();
        for &signal in &order.blocked_signals {
            libc::sigaddset(&mut mask, signal);
        }
        if order.ignores_broken_pipes {
            libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        }
        let on_child = libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        match libc::fork() {
            -1 => return Err(io::Error::last_os_error()),
            0 => {}
            pid => return Ok(pid),
        }
        libc::signal(libc::SIGCHLD, on_child);
        libc::sigprocmask(libc::SIG_SETMASK, &mask, ptr::null_mut());
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now);
        let nanoseconds = now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64;
        libc::write(socket, ptr::addr_of!(nanoseconds) as _, 8);
        libc::execv(path, argv);
    }
    // This runs a script that has no `#!` line, or else explains the failure.
    let environment = Environment::inherited();
    let failure = launch::exec(Path::new(&order.path), &order.arguments, &environment);
    let not_found = failure.status == Status::NotFound;
    let message = failure.message;
    let _ = send(to_keeper, &Start::Failed { not_found, message });
    // SAFETY: no pointers.
    unsafe { libc::_exit(failure.status as i32) }
}

fn wait_for(command: Pid) -> io::Result<End> {
    let wait_status = loop {
        match reap(0)? {
            (pid, status) if pid == command => break status,
            _orphan => continue,
        }
    };
    let at = procfs::now();
    reap_ended();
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

/// Returns whether any child is left.
fn reap_ended() -> bool {
    loop {
        match reap(libc::WNOHANG) {
            Ok((0, _)) => return true,
            Ok(_) => {}
            Err(_) => return false,
        }
    }
}

fn reap(flags: i32) -> io::Result<(Pid, i32)> {
    let mut status = 0;
    // SAFETY: the pointer outlives the call.
    match unsafe { libc::waitpid(-1, &mut status, flags | libc::__WALL) } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok((pid, status)),
    }
}
