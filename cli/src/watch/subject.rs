//! The watcher's side of starting a command.

use std::ffi::OsString;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{io, mem, net, ptr};

use super::interrupt;
use super::procfs::Pid;
use super::protocol::{self, AnyOrphans, End, Order, Start, WATCHER_DIED};
use crate::message::{reason, Failure, Status};

/// A command to start. Whatever is not given is inherited.
#[derive(Default)]
pub struct Launch {
    /// The executable, as `program::find` gives it. A relative path starts from `directory`.
    pub path: PathBuf,
    /// Begins with `argv[0]`.
    pub arguments: Vec<OsString>,
    /// Changes, in order, that only the command sees. `None` removes a variable.
    pub environment: Vec<(OsString, Option<OsString>)>,
    pub directory: Option<PathBuf>,
    pub stdin: Option<Stdio>,
    pub stdout: Option<Stdio>,
    pub stderr: Option<Stdio>,
    /// Puts the command in a new process group, which is killed if the watcher dies.
    pub has_own_group: bool,
}

pub(super) struct Keeper {
    process: Child,
    socket: UnixStream,
    pub end: Option<End>,
}

impl Keeper {
    /// Returns the command's id and the time of its start too.
    pub fn start(launch: Launch) -> Result<(Self, Pid, Duration), Failure> {
        let name = launch.path.display().to_string();
        let (keeper, start) = Self::spawn(launch).map_err(|error| {
            let message = format!("cannot start {name}: {}", reason(&error));
            Failure::new(Status::CannotExecute, message)
        })?;
        match start {
            Start::Running { pid, at } => Ok((keeper, pid, at)),
            Start::Failed {
                not_found: true,
                message,
            } => Err(Failure::new(Status::NotFound, message)),
            Start::Failed { message, .. } => Err(Failure::new(Status::CannotExecute, message)),
        }
    }

    fn spawn(launch: Launch) -> io::Result<(Self, Start)> {
        let (socket, theirs) = UnixStream::pair()?;
        let descriptor = theirs.as_raw_fd();
        let mut command = Command::new("/proc/self/exe");
        command.arg0("moat");
        command.args(["monitor", "--internal-keeper", &descriptor.to_string()]);
        command.stdin(launch.stdin.unwrap_or_else(Stdio::inherit));
        command.stdout(launch.stdout.unwrap_or_else(Stdio::inherit));
        command.stderr(launch.stderr.unwrap_or_else(Stdio::inherit));
        if let Some(directory) = launch.directory {
            command.current_dir(directory);
        }
        let has_own_group = launch.has_own_group;
        // SAFETY: the closure calls only async-signal-safe functions.
        unsafe { command.pre_exec(move || prepare(descriptor, has_own_group)) };
        let keeper = Self {
            process: command.spawn()?,
            socket,
            end: None,
        };
        drop(theirs);
        let order = Order {
            path: launch.path.into(),
            arguments: launch.arguments,
            environment: launch.environment,
            has_own_group,
            blocked_signals: blocked_signals(),
            ignores_broken_pipes: interrupt::is_ignored(libc::SIGPIPE),
        };
        protocol::send(&keeper.socket, &order)?;
        let start = protocol::receive(&keeper.socket)?;
        Ok((keeper, start))
    }

    pub fn pid(&self) -> Pid {
        self.process.id() as Pid
    }

    /// Readable once the command has ended.
    pub fn descriptor(&self) -> RawFd {
        self.socket.as_raw_fd()
    }

    /// Leaves `end` empty if the keeper was killed.
    pub fn receive_end(&mut self) {
        self.end = protocol::receive(&self.socket).ok();
    }

    /// For after the end. A listing of /proc can miss a process that forks and exits meanwhile,
    /// but every survivor is the keeper's child or descends from one.
    pub fn has_orphans(&self) -> bool {
        protocol::send(&self.socket, &AnyOrphans)
            .and_then(|()| protocol::receive(&self.socket))
            .unwrap_or(false)
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(net::Shutdown::Both);
        if self.end.is_none() {
            let _ = self.process.kill();
        }
        let _ = self.process.wait();
    }
}

fn prepare(descriptor: RawFd, has_own_group: bool) -> io::Result<()> {
    // SAFETY: all zeros is a valid `sigset_t`, and the pointers outlive the calls.
    unsafe {
        let mut all: libc::sigset_t = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, ptr::null_mut());
        libc::fcntl(descriptor, libc::F_SETFD, 0);
        if has_own_group {
            libc::setpgid(0, 0);
            libc::prctl(libc::PR_SET_PDEATHSIG, WATCHER_DIED as usize);
        }
    }
    Ok(())
}

fn blocked_signals() -> Vec<i32> {
    // SAFETY: all zeros is a valid `sigset_t`, and the pointers outlive the calls.
    unsafe {
        let mut mask: libc::sigset_t = mem::zeroed();
        libc::sigprocmask(libc::SIG_BLOCK, ptr::null(), &mut mask);
        let is_blocked = |&signal: &i32| libc::sigismember(&mask, signal) == 1;
        (1..=libc::SIGRTMAX()).filter(is_blocked).collect()
    }
}
