//! What the watcher and the keeper tell each other. Both are the same executable.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::procfs::Pid;
use super::Counters;

/// From the kernel, to a keeper that leads a group. No program sends this to its own group.
pub const WATCHER_DIED: i32 = libc::SIGPWR;

#[derive(Deserialize, Serialize)]
pub struct Order {
    pub path: OsString,
    pub arguments: Vec<OsString>,
    pub environment: Vec<(OsString, Option<OsString>)>,
    pub has_own_group: bool,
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

/// Asked after the [`End`]. The answer is a `bool`.
#[derive(Deserialize, Serialize)]
pub struct AnyOrphans;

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
