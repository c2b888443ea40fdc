//! Where a result goes. A file is opened before the command runs, so that a bad path costs no run,
//! and emptied only when there is something to write.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use super::framing::MAGIC;
use crate::message::{ignore_closed_pipe, reason, Failure, Status};

const BUFFER_BYTES: usize = 64 << 10;

pub struct Output {
    path: Option<PathBuf>,
    file: File,
    /// It was made here and is still empty.
    is_unused: bool,
}

impl Output {
    /// Standard output, without a path.
    pub fn open(path: Option<&Path>) -> Result<Self, Failure> {
        let is_unused = path.is_some_and(|path| path.symlink_metadata().is_err());
        let file = match path {
            None => io::stdout().as_fd().try_clone_to_owned().map(File::from),
            Some(path) if is_recording(path) => Err(io::Error::other("it is a recording")),
            Some(path) => File::options().append(true).create(true).open(path),
        };
        Ok(Self {
            file: file.map_err(|error| unwritable(path, &error))?,
            path: path.map(Path::to_owned),
            is_unused,
        })
    }

    /// A reader that has gone away is no failure.
    pub fn write(
        mut self,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        self.is_unused = false;
        let write = || {
            if self.path.is_some() && self.file.metadata()?.is_file() {
                self.file.set_len(0)?;
            }
            let mut writer = BufWriter::with_capacity(BUFFER_BYTES, &self.file);
            content(&mut writer)?;
            writer.flush()
        };
        ignore_closed_pipe(write()).map_err(|error| unwritable(self.path.as_deref(), &error))
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if let Some(path) = self.path.as_ref().filter(|_| self.is_unused) {
            let _ = fs::remove_file(path);
        }
    }
}

fn is_recording(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    let read = |mut file: File| file.read_exact(&mut start);
    path.is_file() && File::open(path).and_then(read).is_ok() && start == MAGIC
}

fn unwritable(path: Option<&Path>, error: &io::Error) -> Failure {
    let name = path.unwrap_or(Path::new("the output")).display();
    let message = format!("cannot write {name}: {}", reason(error));
    Failure::new(Status::Failed, message)
}
