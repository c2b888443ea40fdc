//! Running a command whose processes write recordings.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::{env, io};

use tempfile::TempDir;

use super::framing::failure;
use crate::launch::{self, Prepared};
use crate::message::{reason, Failure, Status};
use crate::options::OptionArguments;

/// Shells give this plus the signal as the status of a command that was killed.
const KILLED: i32 = 128;

pub struct Recorded {
    pub pid: u32,
    pub status: ExitStatus,
    /// False if Moat cannot be preloaded into the command, which the user has been told.
    pub is_on_moat: bool,
    /// The command's own first, then by process id; those of one process in the order of `exec`.
    pub files: Vec<PathBuf>,
    /// The files go with it. A broken pipe ends this process, so drop it before printing.
    _folder: TempDir,
}

/// `kind` is that of the option `record`. `defaults` are options that the user's own override.
pub fn run(
    command: &[OsString],
    options: &OptionArguments,
    defaults: &str,
    kind: &str,
) -> Result<Recorded, Failure> {
    let folder = private_folder().map_err(|error| {
        let (parent, reason) = (env::temp_dir(), reason(&error));
        let message = format!(
            "cannot make a folder in {}: {reason}; set TMPDIR",
            parent.display()
        );
        Failure::new(Status::Failed, message)
    })?;
    let record = record_option(kind, folder.path());
    let command = Prepared::new(command, |inherited| {
        options.between(defaults, inherited, &record)
    })?;
    let (pid, status) = launch::run_child(&command)?;
    let files = files_in(folder.path(), pid).map_err(|error| failure(folder.path(), &error))?;
    Ok(Recorded {
        pid,
        status,
        is_on_moat: command.is_on_moat,
        files,
        _folder: folder,
    })
}

impl Recorded {
    /// As a shell would give it.
    pub fn exit_code(&self) -> u8 {
        let killed = self.status.signal().map(|signal| KILLED + signal);
        killed.or(self.status.code()).unwrap_or_default() as u8
    }

    /// Without those of the command's descendants.
    pub fn own_files(&self) -> &[PathBuf] {
        let is_own = |path: &PathBuf| numbers_of(path).is_some_and(|(pid, _)| pid == self.pid);
        &self.files[..self.files.partition_point(is_own)]
    }
}

fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix("moat.")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
}

fn record_option(kind: &str, folder: &Path) -> Vec<u8> {
    let mut option = format!("record={kind}:").into_bytes();
    for &byte in folder.as_os_str().as_bytes() {
        match byte {
            b',' => option.extend(br"\,"),
            b'%' => option.extend(b"%%"),
            _ => option.push(byte),
        }
    }
    option
}

fn files_in(folder: &Path, first: u32) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(numbers_of(&path).map(|(pid, serial)| (pid != first, pid, serial, path)));
    }
    files.sort();
    Ok(files.into_iter().map(|(.., path)| path).collect())
}

/// Of PID.N.moat.
fn numbers_of(path: &Path) -> Option<(u32, u32)> {
    let name = path.file_name()?.to_str()?;
    let (pid, serial) = name.strip_suffix(".moat")?.split_once('.')?;
    Some((pid.parse().ok()?, serial.parse().ok()?))
}
