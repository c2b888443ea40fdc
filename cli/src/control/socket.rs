//! Finding a process's control socket, and saying why there is none.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{mem, thread};

use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
use rustix::thread::{move_into_link_name_space, LinkNameSpaceType};

use crate::message::reason;

const THREAD_NAME: &[u8] = b"moat-control\n";
const PATIENCE: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(20);
const HOW_TO_ENABLE: &str = "start it with `moat run -o control=on -- CMD`";

/// The error completes a sentence that begins with "process PID".
pub fn connect(pid: u32) -> Result<UnixStream, String> {
    let process = PathBuf::from(format!("/proc/{pid}"));
    let deadline = Instant::now() + PATIENCE;
    loop {
        let task = control_thread(&process).ok_or_else(|| explain_absence(&process))?;
        // The list of sockets may miss one while others come and go, and a queue may be full.
        // A program that has changed its user listens as the new one only after a first attempt.
        if let Some(stream) = connect_through(&task)? {
            return Ok(stream);
        }
        if Instant::now() > deadline {
            let seconds = PATIENCE.as_secs();
            return Err(format!("did not answer within {seconds} seconds"));
        }
        thread::sleep(PAUSE);
    }
}

fn tasks(process: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(process.join("task")).into_iter().flatten();
    entries.flatten().map(|entry| entry.path())
}

/// The main thread may have ended, or moved to another network namespace.
fn control_thread(process: &Path) -> Option<PathBuf> {
    tasks(process).find(|task| fs::read(task.join("comm")).is_ok_and(|name| name == THREAD_NAME))
}

fn read(path: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned())
}

fn explain_absence(process: &Path) -> String {
    let mut maps = tasks(process).map(|task| read(&task.join("maps")));
    match maps.find(|maps| !maps.as_ref().is_ok_and(String::is_empty)) {
        Some(Ok(maps)) if maps.contains("/libmoat.so") => format!(
            "runs on Moat, but without control=on; {HOW_TO_ENABLE}, or with MOAT_OPTIONS=control=on"
        ),
        Some(Ok(_)) => format!(
            "does not run on Moat; {HOW_TO_ENABLE} \
             (if it is linked with libmoat.a, with MOAT_OPTIONS=control=on)"
        ),
        Some(Err(error)) if error.kind() == ErrorKind::PermissionDenied => {
            format!("has no control=on, and looking further is not permitted; {HOW_TO_ENABLE}")
        }
        _ if process.exists() => "has ended, or is a part of the kernel".into(),
        _ => "does not exist".into(),
    }
}

/// The process's id here, and then in each nested pid namespace.
fn process_ids(status: &str) -> Vec<libc::pid_t> {
    let line = |label| status.lines().find_map(|line| line.strip_prefix(label));
    let ids = line("NStgid:").or_else(|| line("Tgid:")).unwrap_or("");
    ids.split_whitespace().flat_map(str::parse).collect()
}

/// Real, effective, saved and for the file system.
fn user_ids(status: &str) -> Vec<libc::uid_t> {
    let ids = status.lines().find_map(|line| line.strip_prefix("Uid:"));
    ids.unwrap_or("")
        .split_whitespace()
        .flat_map(str::parse)
        .collect()
}

/// Anyone may take such a name, so only the kernel's word on who listens counts. The pid is not
/// enough: a socket can outlive its maker, whose number then goes to another process.
pub(super) fn connect_to_own(names: &[&str], status: &str) -> Option<UnixStream> {
    let (pid, users) = (*process_ids(status).first()?, user_ids(status));
    let is_own =
        |peer: libc::ucred| peer.pid == pid && (peer.uid == 0 || users.contains(&peer.uid));
    let mut streams = names.iter().flat_map(|name| connect_to(name));
    streams.find(|stream| peer(stream).is_some_and(is_own))
}

fn names_in(table: &str, own_pid: libc::pid_t) -> Vec<&str> {
    let prefix = format!("moat.{own_pid}.");
    let names = table.lines().filter_map(|line| line.split_once(" @"));
    let mut names: Vec<&str> = names.map(|(_, name)| name).collect();
    names.retain(|name| name.starts_with(&prefix));
    names.sort_unstable();
    names.dedup();
    names
}

fn connect_through(task: &Path) -> Result<Option<UnixStream>, String> {
    let status = read(&task.join("status")).unwrap_or_default();
    let Some(&own_pid) = process_ids(&status).last() else {
        return Ok(None);
    };
    let table = read(&task.join("net/unix")).unwrap_or_default();
    let names = names_in(&table, own_pid);
    let try_each = || connect_to_own(&names, &status);
    if names.is_empty() || shares_network(task) {
        return Ok(try_each());
    }
    let enter = || -> io::Result<_> {
        let namespace = File::open(task.join("ns/net"))?;
        move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network))?;
        Ok(try_each())
    };
    let entered = thread::scope(|scope| scope.spawn(enter).join().expect("it does not panic"));
    entered.map_err(|error| {
        format!(
            "is in another network namespace, and entering that is not permitted ({}); \
             run moat as root, or inside the container",
            reason(&error)
        )
    })
}

/// Unlike the link in `ns`, anyone may look at these files. Each namespace has its own.
fn shares_network(task: &Path) -> bool {
    let inode = |task: &Path| Some(fs::metadata(task.join("net/unix")).ok()?.ino());
    inode(task) == inode(Path::new("/proc/self"))
}

/// The standard library's `connect` would wait for ever on a full queue.
fn connect_to(name: &str) -> io::Result<UnixStream> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let socket = net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
    net::connect(
        &socket,
        &SocketAddrUnix::new_abstract_name(name.as_bytes())?,
    )?;
    let stream = UnixStream::from(socket);
    stream.set_nonblocking(false)?;
    Ok(stream)
}

/// Not through rustix, whose type cannot hold the pid 0 of a peer outside our pid namespace.
fn peer(stream: &UnixStream) -> Option<libc::ucred> {
    let mut length = mem::size_of::<libc::ucred>() as libc::socklen_t;
    // SAFETY: all zeros is a valid `ucred`, and `length` is its size.
    unsafe {
        let mut peer: libc::ucred = mem::zeroed();
        let into = std::ptr::addr_of_mut!(peer).cast();
        let socket = stream.as_raw_fd();
        let status = libc::getsockopt(
            socket,
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            into,
            &mut length,
        );
        (status == 0).then_some(peer)
    }
}
