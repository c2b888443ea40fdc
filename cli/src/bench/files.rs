//! Reading users' files, replacing them in one step, and clearing away what a run left.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{access, Access};
use tempfile::NamedTempFile;

use crate::message::reason;

pub fn read_text(path: &Path, most_mib: u64) -> Result<String, String> {
    read_text_from(File::open(path).map_err(|error| reason(&error))?, most_mib)
}

pub fn read_text_from(source: impl Read, most_mib: u64) -> Result<String, String> {
    let mut bytes = Vec::new();
    let most = most_mib << 20;
    source
        .take(most + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| reason(&error))?;
    if bytes.len() as u64 > most {
        return Err(format!("it is larger than {most_mib} MiB"));
    }
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        format!(
            "line {} is not UTF-8; save it as that",
            valid.split(|byte| *byte == b'\n').count()
        )
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

pub fn absolute(path: &Path) -> Result<String, String> {
    let whole = path.canonicalize().map_err(|error| reason(&error))?;
    whole
        .into_os_string()
        .into_string()
        .map_err(|_| "its path is not UTF-8".to_owned())
}

/// The one name of a file that may not exist yet. A stream keeps the name given.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    if path.is_dir() || path.to_string_lossy().ends_with('/') {
        return Err(io::Error::from_raw_os_error(libc::EISDIR));
    }
    if is_stream(path) {
        return Ok(path.to_owned());
    }
    path.canonicalize()
        .or_else(|error| match (error.kind(), path.file_name()) {
            (io::ErrorKind::NotFound, Some(name)) => Ok(folder_of(path).canonicalize()?.join(name)),
            _ => Err(error),
        })
}

/// A pipe, a device or an open descriptor, which must be added to and not replaced.
pub fn is_stream(path: &Path) -> bool {
    let is_descriptor = ["/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|start| path.starts_with(start));
    path.exists() && (is_descriptor || !path.is_file())
}

/// Leaves the file as it is.
pub fn check_writable(path: &Path) -> io::Result<()> {
    if path.exists() {
        access(path, Access::WRITE_OK)?;
    }
    if !is_stream(path) {
        draft_in(folder_of(path))?;
    }
    Ok(())
}

/// A reader, or a crash, sees the whole of the old text or of the new.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    if is_stream(path) {
        let mut stream = File::options().append(true).open(path)?;
        return stream.write_all(text.as_bytes());
    }
    let mut draft = draft_in(folder_of(path))?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    Ok(())
}

/// A program may leave folders that are read-only, as Go's module cache is.
pub fn remove_folder(path: &Path) -> io::Result<()> {
    fs::remove_dir_all(path).or_else(|_| {
        open_up(path)?;
        fs::remove_dir_all(path)
    })
}

/// Follows no links.
fn open_up(path: &Path) -> io::Result<()> {
    if path.symlink_metadata()?.is_dir() {
        fs::set_permissions(path, Permissions::from_mode(0o700))?;
        for entry in fs::read_dir(path)? {
            open_up(&entry?.path())?;
        }
    }
    Ok(())
}

pub fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    // Asked first, because tempfile's own error would name a file that the user has never heard of.
    access(folder, Access::WRITE_OK)?;
    let before_umask = Permissions::from_mode(0o666);
    tempfile::Builder::new()
        .prefix(".moat-")
        .permissions(before_umask)
        .tempfile_in(folder)
}
