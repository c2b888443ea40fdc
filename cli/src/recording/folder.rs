//! The folder into which each process writes its own PID.N.moat.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustix::fs::{flock, FlockOperation};

use super::framing::failure;
use crate::message::{Failure, Status};

/// Those of `first` first, then by process id; those of one process in the order of `exec`.
pub fn recordings(folder: &Path, first: Option<u32>) -> io::Result<Vec<PathBuf>> {
    let mut files = named_as_recordings(folder, first)?;
    files.retain(|path| !is_blank(path));
    Ok(files)
}

fn named_as_recordings(folder: &Path, first: Option<u32>) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let numbers = numbers_of(&path);
        files.extend(numbers.map(|(pid, serial)| (Some(pid) != first, pid, serial, path)));
    }
    files.sort();
    Ok(files.into_iter().map(|(.., path)| path).collect())
}

/// Its process was killed between making room and writing the header.
fn is_blank(path: &Path) -> bool {
    let mut byte = [1];
    let read = File::open(path).and_then(|mut file| file.read(&mut byte));
    read.is_ok() && byte == [0]
}

/// Of PID.N.moat.
pub fn numbers_of(path: &Path) -> Option<(u32, u32)> {
    let name = path.file_name()?.to_str()?;
    let (pid, serial) = name.strip_suffix(".moat")?.split_once('.')?;
    Some((pid.parse().ok()?, serial.parse().ok()?))
}

/// The program of each process that left a PID.started, as those do that owe a snapshot.
pub fn started(folder: &Path) -> io::Result<BTreeMap<u32, String>> {
    let mut programs = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        let pid = name.to_str().and_then(|name| name.strip_suffix(".started"));
        if let Some(pid) = pid.and_then(|pid| pid.parse().ok()) {
            let program = fs::read(entry.path()).unwrap_or_default();
            programs.insert(pid, String::from_utf8_lossy(&program).into_owned());
        }
    }
    Ok(programs)
}

/// Makes the folder ready for one run, and keeps other runs out until the result is dropped.
pub fn claim(folder: &Path, overwrite: bool) -> Result<File, Failure> {
    let failed = |error| failure(folder, &error);
    let refusal = |words| Failure::new(Status::Failed, format!("{} {words}", folder.display()));
    let lock = fs::create_dir_all(folder).and_then(|()| File::open(folder));
    let lock = lock.map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => refusal("is not a folder"),
        _ => failed(error),
    })?;
    // Some file systems have no locks, and that is no reason to refuse.
    if flock(&lock, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::AGAIN) {
        return Err(refusal("is in use by another moat"));
    }
    tempfile::tempfile_in(folder).map_err(failed)?;
    for earlier in named_as_recordings(folder, None).map_err(failed)? {
        if !overwrite {
            return Err(refusal(
                "holds a recording: give another --save, or --overwrite",
            ));
        }
        fs::remove_file(&earlier).map_err(|error| failure(&earlier, &error))?;
    }
    Ok(lock)
}
