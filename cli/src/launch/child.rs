//! Running a command as a child that inherits all that it would from `moat run`.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::{mem, ptr};

use super::Prepared;
use crate::message::{reason, Failure, Status};

const AWAITED: [i32; 5] = [
    libc::SIGCHLD,
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTERM,
];

/// Returns the child's id, and how it ended. Until then, a signal that asks this process to end
/// goes to the child instead. This process must have one thread.
pub fn run_child(command: &Prepared) -> Result<(u32, ExitStatus), Failure> {
    let cannot = |error: io::Error| {
        let message = format!("cannot start a process: {}", reason(&error));
        Failure::new(Status::CannotExecute, message)
    };
    // Both ends close on `exec`, so all that can arrive is why that failed.
    let (mut ours, mut theirs) = UnixStream::pair().map_err(cannot)?;
    let signals = HeldSignals::new();
    // SAFETY: there is no other thread, so the child may call anything.
    let pid = unsafe { libc::fork() };
    if pid < 0 {
        return Err(cannot(io::Error::last_os_error()));
    }
    if pid == 0 {
        drop(signals);
        let failure = command.exec();
        let _ = theirs.write_all(failure.message.as_bytes());
        // SAFETY: no pointers.
        unsafe { libc::_exit(failure.status as i32) }
    }
    drop(theirs);
    let status = signals.pass_on_until_exit(pid);
    let mut message = String::new();
    let _ = ours.read_to_string(&mut message);
    match status.code() {
        _ if message.is_empty() => Ok((pid as u32, status)),
        Some(code) if code == Status::NotFound as i32 => {
            Err(Failure::new(Status::NotFound, message))
        }
        _ => Err(Failure::new(Status::CannotExecute, message)),
    }
}

/// Blocks the awaited signals until it is dropped.
struct HeldSignals {
    awaited: libc::sigset_t,
    inherited_mask: libc::sigset_t,
    /// If SIGCHLD stayed ignored, the kernel would discard the child's status.
    inherited_handler: libc::sighandler_t,
}

impl HeldSignals {
    fn new() -> Self {
        // SAFETY: all zeros is a valid value of each field, and the pointers outlive the calls.
        unsafe {
            let mut held: Self = mem::zeroed();
            for signal in AWAITED {
                libc::sigaddset(&mut held.awaited, signal);
            }
            libc::sigprocmask(libc::SIG_BLOCK, &held.awaited, &mut held.inherited_mask);
            held.inherited_handler = libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            held
        }
    }

    fn pass_on_until_exit(self, child: libc::pid_t) -> ExitStatus {
        let mut status = 0;
        let mut passed_on = Vec::new();
        // SAFETY: all zeros is a valid `siginfo_t` and `timespec`; the pointers outlive the calls.
        unsafe {
            let mut information: libc::siginfo_t = mem::zeroed();
            while libc::waitpid(child, &mut status, libc::WNOHANG) == 0 {
                let signal = libc::sigwaitinfo(&self.awaited, &mut information);
                // A key signals the whole group. A hang-up reaches only the session's leader.
                let has_it = information.si_code == libc::SI_KERNEL && signal != libc::SIGHUP;
                if signal > 0 && signal != libc::SIGCHLD && !has_it {
                    libc::kill(child, signal);
                    passed_on.push(signal);
                }
            }
            // The signal that ended the child may still be waiting here.
            while libc::sigtimedwait(&self.awaited, &mut information, &mem::zeroed()) > 0 {}
        }
        if let [signal] = passed_on[..] {
            survive_once(signal);
        }
        ExitStatus::from_raw(status)
    }
}

/// `timeout` signals this process and then its group, and the child can end in between. That is
/// one request, and must not cost the result.
fn survive_once(signal: i32) {
    extern "C" fn do_nothing(_: i32) {}
    // SAFETY: all zeros is a valid `sigaction`, the pointers outlive the calls, and the handler
    // does nothing.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        if action.sa_sigaction == libc::SIG_DFL {
            action.sa_sigaction = do_nothing as extern "C" fn(i32) as libc::sighandler_t;
            action.sa_flags = libc::SA_RESETHAND | libc::SA_RESTART;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        // SAFETY: the handler is the one that was inherited, and the pointer outlives the call.
        unsafe {
            libc::signal(libc::SIGCHLD, self.inherited_handler);
            libc::sigprocmask(libc::SIG_SETMASK, &self.inherited_mask, ptr::null_mut());
        }
    }
}
