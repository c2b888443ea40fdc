//! Reading users' files, and replacing them in one step.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{access, Access};
use tempfile::NamedTempFile;

use crate::message::reason;

pub fn read_text(path: &Path, most_mib: u64) -> Result<String, String> {
    let mut bytes = Vec::new();
    let most = most_mib << 20;
    File::open(path)
        .and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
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

/// The one name of a file that may not exist yet. A pipe or a device keeps the name given.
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

/// A pipe or a device, which must be written to and not replaced.
pub fn is_stream(path: &Path) -> bool {
    path.exists() && !path.is_file()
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
        return fs::write(path, text);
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

pub fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    // Asked first, because tempfile's own error would name a file that the user has never heard of.
    access(folder, Access::WRITE_OK)?;
    let before_umask = Permissions::from_mode(0o666);
    tempfile::Builder::new()
        .prefix(".moat-")
        .permissions(before_umask)
        .tempfile_in(folder)
}
