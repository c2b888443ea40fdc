//! Finding a process's control socket, and saying why there is none.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{mem, thread};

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
    let ids = process_ids(&read(&task.join("status")).unwrap_or_default());
    let (Some(&pid), Some(&own_pid)) = (ids.first(), ids.last()) else {
        return Ok(None);
    };
    let table = read(&task.join("net/unix")).unwrap_or_default();
    let names = names_in(&table, own_pid);
    // Anyone may take such a name, so only the kernel's word on who listens counts.
    let try_each = || {
        let mut streams = names.iter().flat_map(|name| connect_to(name));
        streams.find(|stream| peer(stream) == Some(pid))
    };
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
fn connect_to(name: &str) -> Option<UnixStream> {
    // SAFETY: all zeros is a valid address.
    let mut address: libc::sockaddr_un = unsafe { mem::zeroed() };
    address.sun_family = libc::AF_UNIX as libc::sa_family_t;
    let path = address.sun_path.get_mut(1..=name.len())?;
    for (to, from) in path.iter_mut().zip(name.bytes()) {
        *to = from as libc::c_char;
    }
    let length = (mem::size_of::<libc::sa_family_t>() + 1 + name.len()) as libc::socklen_t;
    let kind = libc::SOCK_STREAM | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
    // SAFETY: the descriptor is new, and the address is at least `length` bytes long.
    let stream = unsafe {
        let descriptor = libc::socket(libc::AF_UNIX, kind, 0);
        let socket = (descriptor >= 0).then(|| OwnedFd::from_raw_fd(descriptor))?;
        let status = libc::connect(descriptor, std::ptr::addr_of!(address).cast(), length);
        (status == 0).then(|| UnixStream::from(socket))?
    };
    stream.set_nonblocking(false).ok()?;
    Some(stream)
}

fn peer(stream: &UnixStream) -> Option<libc::pid_t> {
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
        (status == 0).then_some(peer.pid)
    }
}
