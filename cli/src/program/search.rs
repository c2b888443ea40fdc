//! Finding a command as a shell does.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use rustix::fs::{accessat, Access, AtFlags, CWD};

use crate::message::{reason, Failure, Status};

/// Searched when `PATH` is not set.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The executable file that `command` names. The result always holds a slash.
pub fn find(command: &OsStr) -> Result<PathBuf, Failure> {
    if command.as_bytes().contains(&b'/') {
        return executable(command.into());
    }
    let folders = env::var_os("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
    let files = env::split_paths(&folders)
        .map(|folder| or_current(&folder).join(command))
        .filter(|path| path.is_file());
    let mut first_refusal = None;
    for path in files {
        match executable(path) {
            Ok(path) => return Ok(path),
            Err(refusal) => first_refusal = first_refusal.or(Some(refusal)),
        }
    }
    Err(first_refusal.unwrap_or_else(|| {
        let message = format!("{}: command not found", command.to_string_lossy());
        Failure::new(Status::NotFound, message)
    }))
}

/// An empty entry in `PATH` is the current folder.
fn or_current(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() {
        Path::new(".")
    } else {
        folder
    }
}

fn executable(path: PathBuf) -> Result<PathBuf, Failure> {
    let Err(error) = may_execute(&path) else {
        return Ok(path);
    };
    let status = match error.kind() {
        io::ErrorKind::NotFound => Status::NotFound,
        _ => Status::CannotExecute,
    };
    let message = format!("{}: {}", path.display(), reason(&error));
    Err(Failure::new(status, message))
}

fn may_execute(path: &Path) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        return Err(io::Error::from_raw_os_error(libc::EISDIR));
    }
    if !metadata.is_file() {
        return Err(io::Error::from_raw_os_error(libc::EACCES));
    }
    match accessat(CWD, path, Access::EXEC_OK, AtFlags::EACCESS) {
        Err(rustix::io::Errno::ACCESS) => Err(io::Error::from_raw_os_error(libc::EACCES)),
        // Any other error may be an old seccomp filter that refuses the question: `execve` decides.
        _ => Ok(()),
    }
}
