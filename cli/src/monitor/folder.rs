//! The folder of results.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{flock, FlockOperation};

use super::charts;
use crate::message::{reason, Failure, Status};

pub const SAMPLES: &str = "samples.csv";
pub const SUMMARY: &str = "summary.json";

pub struct Folder {
    path: PathBuf,
    /// Keeps a second monitor out.
    _lock: File,
}

impl Folder {
    /// Changes no file yet, so that a command that cannot start costs no earlier result.
    pub fn claim(path: &Path, overwrite: bool) -> Result<Self, Failure> {
        let lock = fs::create_dir_all(path).and_then(|()| File::open(path));
        let lock = lock.map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => refusal(path, "is not a folder"),
            _ => failure(path, &error),
        })?;
        // Some file systems have no locks, and that is no reason to refuse.
        if flock(&lock, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::AGAIN) {
            return Err(refusal(path, "is in use by another moat monitor"));
        }
        for file in names().map(|name| path.join(name)) {
            match file.symlink_metadata() {
                Ok(found) if found.is_dir() => return Err(refusal(&file, "is a folder")),
                Ok(_) if !overwrite => {
                    return Err(refusal(&file, "exists: give another --out, or --overwrite"))
                }
                _ => {}
            }
        }
        tempfile::tempfile_in(path).map_err(|error| failure(path, &error))?;
        Ok(Self {
            path: path.into(),
            _lock: lock,
        })
    }

    /// Removes all of an earlier result, so that none of it passes for part of this one.
    pub(super) fn begin(&self) -> Result<File, Failure> {
        for file in names().map(|name| self.path.join(name)) {
            match fs::remove_file(&file) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(failure(&file, &error))
                }
                _ => {}
            }
        }
        let mut options = File::options();
        let file = options
            .append(true)
            .create_new(true)
            .open(self.path.join(SAMPLES));
        file.map_err(|error| self.failure(SAMPLES, &error))
    }

    /// A reader sees the old file or the new one, never a part.
    pub(super) fn replace(&self, name: &str, content: &str) -> Result<(), Failure> {
        let write = || -> io::Result<()> {
            let mut builder = tempfile::Builder::new();
            builder.permissions(Permissions::from_mode(0o666));
            let mut draft = builder.tempfile_in(&self.path)?;
            draft.as_file_mut().write_all(content.as_bytes())?;
            draft.persist(self.path.join(name))?;
            Ok(())
        };
        write().map_err(|error| self.failure(name, &error))
    }

    pub(super) fn failure(&self, name: &str, error: &io::Error) -> Failure {
        failure(&self.path.join(name), error)
    }
}

fn names() -> impl Iterator<Item = &'static str> {
    [SAMPLES, SUMMARY].into_iter().chain(charts::names())
}

fn refusal(path: &Path, words: &str) -> Failure {
    Failure::new(Status::Failed, format!("{} {words}", path.display()))
}

fn failure(path: &Path, error: &io::Error) -> Failure {
    let message = format!("cannot write {}: {}", path.display(), reason(error));
    Failure::new(Status::Failed, message)
}
