//! Running a command whose processes write recordings.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::Permissions;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::{env, io};

use tempfile::TempDir;

use super::folder::{self, numbers_of};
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
    /// The program of each process that was to write a snapshot, whether or not it did.
    pub started: BTreeMap<u32, String>,
    /// The files go with it. A broken pipe ends this process, so drop it before printing.
    _folder: Option<TempDir>,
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
    let command = prepare(command, options, defaults, kind, folder.path())?;
    let mut recorded = run_into(&command, folder.path())?;
    recorded._folder = Some(folder);
    Ok(recorded)
}

/// `folder` must be absolute, since the command may change its directory.
pub(super) fn prepare<'a>(
    command: &'a [OsString],
    options: &OptionArguments,
    defaults: &str,
    kind: &str,
    folder: &Path,
) -> Result<Prepared<'a>, Failure> {
    let record = record_option(kind, folder);
    // Whoever asks for a recording wants Moat, whatever the config file says.
    let defaults = format!("enabled=on,{defaults}");
    Prepared::new(command, |inherited| {
        options.between(defaults.trim_end_matches(','), inherited, &record)
    })
}

pub(super) fn run_into(command: &Prepared, folder: &Path) -> Result<Recorded, Failure> {
    let (pid, status) = launch::run_child(command)?;
    Ok(Recorded {
        pid,
        status,
        is_on_moat: command.is_on_moat,
        files: folder::recordings(folder, Some(pid)).map_err(|error| failure(folder, &error))?,
        started: folder::started(folder).map_err(|error| failure(folder, &error))?,
        _folder: None,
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
    // A blank at the end would be trimmed, and a backslash would escape a comma that is added.
    if option
        .last()
        .is_some_and(|&byte| byte <= b' ' || byte == b'\\')
    {
        option.push(b'/');
    }
    option
}
