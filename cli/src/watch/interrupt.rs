//! SIGINT, SIGTERM, SIGHUP and SIGQUIT, as events.

use std::io::{self, Read};
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::OnceLock;
use std::time::Duration;
use std::{mem, ptr};

const SIGNALS: [i32; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

static RECEIVER: OnceLock<UnixStream> = OnceLock::new();
/// Stored before any handler is installed.
static SENDER: AtomicI32 = AtomicI32::new(-1);
/// Stands alone, so it needs no ordering.
static LAST: AtomicI32 = AtomicI32::new(0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interrupt {
    pub signal: i32,
    /// A key was pressed, so the whole foreground group has had the signal.
    pub from_keyboard: bool,
}

/// The last such signal since the first watch began. From then on they do not end this process.
pub fn interrupted() -> Option<i32> {
    Some(LAST.load(Ordering::Relaxed)).filter(|&signal| signal != 0)
}

/// Returns a descriptor that is readable when [`take`] has something.
pub(super) fn catch() -> io::Result<RawFd> {
    if let Some(receiver) = RECEIVER.get() {
        return Ok(receiver.as_raw_fd());
    }
    let (receiver, sender) = UnixStream::pair()?;
    receiver.set_nonblocking(true)?;
    SENDER.store(sender.into_raw_fd(), Ordering::SeqCst);
    // What `nohup` ignores stays ignored, for the command too.
    for signal in SIGNALS.into_iter().filter(|&signal| !is_ignored(signal)) {
        // SAFETY: all zeros is a valid `sigaction`, and the handler is async-signal-safe.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
    Ok(RECEIVER.get_or_init(|| receiver).as_raw_fd())
}

pub(super) fn take() -> Option<Interrupt> {
    let mut message = [0; 2];
    RECEIVER.get()?.read_exact(&mut message).ok()?;
    Some(Interrupt {
        signal: message[0].into(),
        from_keyboard: message[1] != 0,
    })
}

pub(super) fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and the pointer outlives the call.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

extern "C" fn handle(signal: i32, information: &libc::siginfo_t, _: *mut libc::c_void) {
    LAST.store(signal, Ordering::Relaxed);
    // A hang-up comes from the kernel too, but reaches only the session's leader.
    let from_keyboard = information.si_code == libc::SI_KERNEL && signal != libc::SIGHUP;
    let message = [signal as u8, from_keyboard.into()];
    // SAFETY: `send` is async-signal-safe, and the message outlives it.
    unsafe {
        let errno = *libc::__errno_location();
        let sender = SENDER.load(Ordering::SeqCst);
        libc::send(sender, message.as_ptr().cast(), 2, libc::MSG_DONTWAIT);
        *libc::__errno_location() = errno;
    }
}

/// Sleeps until a descriptor is readable or the pause is over. Negative ones are left out.
pub(super) fn readable(descriptors: [RawFd; 2], pause: Duration) -> [bool; 2] {
    let mut entries = descriptors.map(|fd| libc::pollfd {
        fd,
        events: libc::POLLIN,
        revents: 0,
    });
    let pause = libc::timespec {
        tv_sec: pause.as_secs() as _,
        tv_nsec: pause.subsec_nanos().into(),
    };
    // SAFETY: the pointers outlive the call. A failure leaves `revents` empty.
    unsafe { libc::ppoll(entries.as_mut_ptr(), 2, &pause, ptr::null()) };
    entries.map(|entry| entry.revents != 0)
}
