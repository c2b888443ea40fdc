//! One request and its reply. runtime/inspect/control_protocol.h describes both.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, IoSliceMut, Read, Seek, Write};
use std::mem::MaybeUninit;
use std::os::unix::net::UnixStream;
use std::thread;
use std::time::Duration;

use rustix::net::{self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendFlags};
use serde::de::DeserializeOwned;

use super::socket;
use crate::message::{reason, Failure, Status};

const MAGIC: &[u8] = b"MOAT";
const VERSION: u8 = 1;
const LONGEST_ARGUMENT: usize = 8184;
const LONGEST_PROBLEM: u64 = 1 << 16;
const LONGEST_JSON: u64 = 1 << 28;

const DONE: u8 = 0;
const REJECTED: u8 = 1;
const FORBIDDEN: u8 = 3;
const LATE: u8 = 5;

/// A crowd of clients can push one out before its request is read.
const MOST_ATTEMPTS: usize = 20;
const PAUSE: Duration = Duration::from_millis(20);

/// The version, the outcome and the body.
type Reply = ([u8; 2], Option<File>);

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
    let patience = None;
    let mut recording = Client { pid, patience }.ask(Request::Snapshot, &[scope])?;
    io::copy(&mut recording, into).map(drop).map_err(|error| {
        let problem = format!("cannot write the snapshot: {}", reason(&error));
        Failure::new(Status::Failed, problem)
    })
}

pub struct Client {
    pub pid: u32,
    /// How long to wait for a reply, if not as long as suits the request.
    pub patience: Option<Duration>,
}

impl Client {
    /// The reply, as a file in memory.
    pub fn ask(&self, request: Request, argument: &[u8]) -> Result<File, Failure> {
        if argument.len() > LONGEST_ARGUMENT {
            let problem = format!("a request may have at most {LONGEST_ARGUMENT} bytes");
            return Err(Failure::new(Status::Usage, problem));
        }
        let mut reply = self.exchange(request, argument)?;
        for _ in 1..MOST_ATTEMPTS {
            if reply.0 == [VERSION, LATE] {
                thread::sleep(PAUSE);
                reply = self.exchange(request, argument)?;
            }
        }
        let problem = match reply {
            ([VERSION, DONE], Some(body)) => return Ok(body),
            ([VERSION, REJECTED], Some(body)) => {
                return Err(Failure::new(Status::Usage, problems(body)))
            }
            ([VERSION, FORBIDDEN], _) => "answers only its own user and root, and root alone \
                 if it has privileges that its user lacks; you are not permitted"
                .into(),
            ([VERSION, LATE], _) => "has too many clients; try again".into(),
            ([VERSION, _], body) => match body.map(problems).filter(|text| !text.is_empty()) {
                Some(text) => format!("failed: {text}"),
                None => "could not take the request, or has no room for a reply".into(),
            },
            ([version, _], _) => {
                format!("speaks version {version} of the protocol, and this moat version {VERSION}")
            }
        };
        Err(self.failure(&problem))
    }

    /// For a request with no argument, and a reply in JSON.
    pub fn query<T: DeserializeOwned>(&self, request: Request) -> Result<T, Failure> {
        let body = BufReader::new(self.ask(request, &[])?.take(LONGEST_JSON));
        serde_json::from_reader(body)
            .map_err(|error| self.failure(&format!("sent a reply that cannot be read: {error}")))
    }

    fn exchange(&self, request: Request, argument: &[u8]) -> Result<Reply, Failure> {
        let stream = socket::connect(self.pid).map_err(|problem| self.failure(&problem))?;
        let patience = self.patience.unwrap_or(request.patience());
        send(&stream, request, argument);
        receive(&stream, patience).map_err(|error| {
            self.failure(&match (error.kind(), request) {
                (ErrorKind::WouldBlock, _) => format!(
                    "did not answer within {} s; it may be stopped, or still at work",
                    patience.as_secs()
                ),
                (ErrorKind::UnexpectedEof, Request::Verify) => "ended before it answered; damage \
                     aborts a program that has on_error=abort, so see its reports"
                    .into(),
                _ => format!("did not answer: {}", reason(&error)),
            })
        })
    }

    fn failure(&self, problem: &str) -> Failure {
        Failure::new(Status::Failed, format!("process {} {problem}", self.pid))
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
    let _ = net::send(stream, &bytes, SendFlags::NOSIGNAL | SendFlags::DONTWAIT);
}

fn receive(stream: &UnixStream, patience: Duration) -> io::Result<Reply> {
    stream.set_read_timeout(Some(patience))?;
    let mut header = [0_u8; 6];
    let (length, mut body) = loop {
        match receive_with_file(stream, &mut header) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            received => break received?,
        }
    };
    if length == 0 {
        let problem = "it ended, or closed the connection";
        return Err(io::Error::new(ErrorKind::UnexpectedEof, problem));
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
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let into = &mut [IoSliceMut::new(into)];
    let received = net::recvmsg(stream, into, &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let descriptor = control.drain().find_map(|part| match part {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    Ok((received.bytes, descriptor.map(File::from)))
}
