//! Where a result goes.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::message::{ignore_closed_pipe, reason, Failure, Status};

const BUFFER_BYTES: usize = 64 << 10;

pub enum Standard {
    Output,
    Error,
}

pub enum Output {
    Standard(Standard),
    File(File, PathBuf),
}

impl Output {
    /// Fails before any work is done, and keeps what the file holds until there is a result.
    pub fn open(path: &Path, others: &[&PathBuf]) -> Result<Self, Failure> {
        if path == Path::new("-") {
            return Ok(Self::Standard(Standard::Output));
        }
        let refuse = |status, why: &str| {
            let message = format!("cannot write {}: {why}", path.display());
            Failure::new(status, message)
        };
        if others.iter().any(|other| is_one_file(path, other)) {
            return Err(refuse(
                Status::Usage,
                "another argument names the same file",
            ));
        }
        let file = File::options().append(true).create(true).open(path);
        let file = file.map_err(|error| refuse(Status::Failed, &reason(&error)))?;
        Ok(Self::File(file, path.to_owned()))
    }

    pub fn write(
        &self,
        content: impl FnOnce(&mut BufWriter<Box<dyn Write + '_>>) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let attempt = || {
            let mut output = BufWriter::with_capacity(BUFFER_BYTES, self.start()?);
            content(&mut output)?;
            output.flush()
        };
        ignore_closed_pipe(attempt()).map_err(|error| {
            let name = match self {
                Self::Standard(_) => "the output".to_owned(),
                Self::File(_, path) => path.display().to_string(),
            };
            let message = format!("cannot write {name}: {}", reason(&error));
            Failure::new(Status::Failed, message)
        })
    }

    fn start(&self) -> io::Result<Box<dyn Write + '_>> {
        Ok(match self {
            Self::Standard(Standard::Output) => Box::new(io::stdout().lock()),
            Self::Standard(Standard::Error) => Box::new(io::stderr().lock()),
            Self::File(file, path) => {
                // /dev/stdout may be a file that has the program's own output.
                let is_shared =
                    ["/dev/stdout", "/dev/stderr", "/dev/fd"].map(|name| path.starts_with(name));
                if file.metadata()?.is_file() && !is_shared.contains(&true) {
                    file.set_len(0)?;
                }
                Box::new(file)
            }
        })
    }
}

fn is_one_file(one: &Path, other: &Path) -> bool {
    let identity = |path| {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some((metadata.dev(), metadata.ino()))
    };
    identity(one).is_some() && identity(one) == identity(other)
}
