//! One request and its reply. runtime/inspect/control_protocol.h describes both.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;
use std::{mem, ptr};

use super::socket;
use crate::message::{reason, Failure, Status};

const MAGIC: &[u8] = b"MOAT";
const VERSION: u8 = 1;
const LONGEST_ARGUMENT: usize = 8184;
const LONGEST_PROBLEM: u64 = 1 << 16;

const DONE: u8 = 0;
const REJECTED: u8 = 1;
const FORBIDDEN: u8 = 3;
const BUSY: u8 = 5;

#[derive(Clone, Copy)]
pub enum Request {
    Get = 1,
    Set,
    Statistics,
    Snapshot,
    Trim,
    Verify,
    TestReport,
}

impl Request {
    /// Those that walk the heap take as long as it is big.
    fn patience(self) -> Duration {
        match self {
            Self::Get | Self::Set | Self::TestReport => Duration::from_secs(10),
            Self::Statistics | Self::Trim => Duration::from_secs(60),
            Self::Snapshot | Self::Verify => Duration::from_secs(600),
        }
    }
}

/// Writes a recording with a snapshot of the process. docs/recordings.md has the scopes.
pub fn snapshot(pid: u32, scope: u8, into: &mut impl Write) -> Result<(), Failure> {
    let mut recording = ask(pid, Request::Snapshot, &[scope], None)?;
    io::copy(&mut recording, into).map(drop).map_err(|error| {
        let problem = format!("cannot write the snapshot: {}", reason(&error));
        Failure::new(Status::Failed, problem)
    })
}

/// The reply, as a file in memory.
pub fn ask(
    pid: u32,
    request: Request,
    argument: &[u8],
    patience: Option<Duration>,
) -> Result<File, Failure> {
    if argument.len() > LONGEST_ARGUMENT {
        let problem = format!("a request may have at most {LONGEST_ARGUMENT} bytes");
        return Err(Failure::new(Status::Usage, problem));
    }
    let failed = |problem: &str| Failure::new(Status::Failed, format!("process {pid} {problem}"));
    let stream = socket::connect(pid).map_err(|problem| failed(&problem))?;
    let patience = patience.unwrap_or(request.patience());
    send(&stream, request, argument);
    let reply = receive(&stream, patience).map_err(|error| match error.kind() {
        ErrorKind::WouldBlock => failed(&format!(
            "did not answer within {} seconds; it may be stopped, or still at work",
            patience.as_secs()
        )),
        _ => failed(&format!("did not answer: {}", reason(&error))),
    })?;
    match reply {
        ([VERSION, DONE], Some(body)) => Ok(body),
        ([VERSION, REJECTED], Some(body)) => Err(Failure::new(Status::Usage, problems(body))),
        ([VERSION, FORBIDDEN], _) => Err(failed(
            "answers only its own user and root; you are not permitted",
        )),
        ([VERSION, BUSY], _) => Err(failed(
            "is still at work on an earlier request; its reports may go to a full pipe",
        )),
        ([VERSION, _], Some(body)) => Err(failed(&format!("failed: {}", problems(body)))),
        ([VERSION, _], None) => Err(failed(
            "could not take the request, or has no room for a reply",
        )),
        ([version, _], _) => Err(failed(&format!(
            "speaks version {version} of the protocol, and this moat version {VERSION}"
        ))),
    }
}

fn problems(body: File) -> String {
    let mut bytes = Vec::new();
    let _ = body.take(LONGEST_PROBLEM).read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes)
        .trim_end()
        .replace('\n', "; ")
}

/// A refusal may come before the request is sent, so only the reply tells what went wrong.
fn send(stream: &UnixStream, request: Request, argument: &[u8]) {
    let length = (argument.len() as u16).to_le_bytes();
    let bytes = [MAGIC, &[VERSION, request as u8], &length, argument].concat();
    let flags = libc::MSG_NOSIGNAL | libc::MSG_DONTWAIT;
    // SAFETY: the length is the buffer's own.
    unsafe {
        libc::send(
            stream.as_raw_fd(),
            bytes.as_ptr().cast(),
            bytes.len(),
            flags,
        )
    };
}

/// The version, the outcome and the body.
fn receive(stream: &UnixStream, patience: Duration) -> io::Result<([u8; 2], Option<File>)> {
    stream.set_read_timeout(Some(patience))?;
    let mut header = [0_u8; 6];
    let (length, mut body) = loop {
        match receive_with_file(stream, &mut header) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            received => break received?,
        }
    };
    if length == 0 {
        return Err(io::Error::other("it ended, or closed the connection"));
    }
    // Only a file in memory has seals. Reading anything else might never end.
    let is_in_memory = body
        .iter()
        .all(|file| rustix::fs::fcntl_get_seals(file).is_ok());
    if length != header.len() || !header.starts_with(MAGIC) || !is_in_memory {
        return Err(io::Error::other("what it sent is not a reply"));
    }
    body.iter_mut().try_for_each(File::rewind)?;
    Ok(([header[4], header[5]], body))
}

fn receive_with_file(stream: &UnixStream, into: &mut [u8]) -> io::Result<(usize, Option<File>)> {
    let mut vector = libc::iovec {
        iov_base: into.as_mut_ptr().cast(),
        iov_len: into.len(),
    };
    let mut control = [0_usize; 3];
    // SAFETY: both buffers outlive the call, and the kernel vouches for what it puts in `control`.
    unsafe {
        let mut message: libc::msghdr = mem::zeroed();
        message.msg_iov = &mut vector;
        message.msg_iovlen = 1;
        message.msg_control = control.as_mut_ptr().cast();
        message.msg_controllen = mem::size_of_val(&control) as _;
        let length = libc::recvmsg(stream.as_raw_fd(), &mut message, libc::MSG_CMSG_CLOEXEC);
        let length = usize::try_from(length).map_err(|_| io::Error::last_os_error())?;
        let file = libc::CMSG_FIRSTHDR(&message)
            .as_ref()
            .filter(|part| {
                (part.cmsg_level, part.cmsg_type) == (libc::SOL_SOCKET, libc::SCM_RIGHTS)
            })
            .map(|part| File::from_raw_fd(ptr::read_unaligned(libc::CMSG_DATA(part).cast())));
        Ok((length, file))
    }
}
