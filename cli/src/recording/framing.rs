//! The header, and where each record begins and ends.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use super::fields::{damage, Fields, LONGEST_NUMBER};
use crate::message::{reason, Failure, Status};

pub const MAGIC: &[u8] = b"\x89MOAT\r\n";
const VERSION: u8 = 1;
const LONGEST_BODY: u64 = 64 << 10;
const BUFFER_BYTES: usize = 256 << 10;

pub struct Framing<R> {
    input: BufReader<R>,
    /// The latest record, from its tag on.
    record: Vec<u8>,
    has_ended: bool,
}

impl<R: Read> Framing<R> {
    pub fn new(input: R) -> io::Result<Self> {
        let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
        let mut header = Vec::new();
        let length = MAGIC.len() as u64 + 1;
        input.by_ref().take(length).read_to_end(&mut header)?;
        let is_ours = header.iter().zip(MAGIC).all(|(one, other)| one == other);
        match header.get(MAGIC.len()) {
            Some(&version) if is_ours && version > VERSION => Err(io::Error::other(format!(
                "the recording has version {version}, and this moat reads up to {VERSION}: \
                 use a later one"
            ))),
            Some(&VERSION) | None if is_ours => Ok(Self {
                input,
                record: Vec::new(),
                has_ended: false,
            }),
            _ => Err(io::Error::other("not a recording made by Moat")),
        }
    }

    /// The tag and the body of the next whole record.
    pub fn next(&mut self) -> io::Result<Option<(u8, Fields<'_>)>> {
        if !self.has_ended {
            match self.read_record() {
                Ok(body) => return Ok(Some((self.record[0], Fields(&self.record[body..])))),
                Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
                Err(_) => self.has_ended = true,
            }
        }
        Ok(None)
    }

    /// Returns where the body starts.
    fn read_record(&mut self) -> io::Result<usize> {
        self.record.clear();
        if self.read_byte()? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        while self.read_byte()? & 0x80 != 0 && self.record.len() <= LONGEST_NUMBER {}
        let length = Fields(&self.record[1..]).number()?;
        if length > LONGEST_BODY {
            return Err(damage("a record is longer than 64 KiB"));
        }
        let body = self.record.len();
        self.record.resize(body + length as usize, 0);
        self.input.read_exact(&mut self.record[body..])?;
        Ok(body)
    }

    fn read_byte(&mut self) -> io::Result<u8> {
        let mut byte = [0];
        self.input.read_exact(&mut byte)?;
        self.record.push(byte[0]);
        Ok(byte[0])
    }
}

pub fn failure(name: &Path, error: &io::Error) -> Failure {
    let message = format!("{}: {}", name.display(), reason(error));
    Failure::new(Status::Failed, message)
}

/// Writes one recording with the whole records of all `files`. `name` is what errors call it.
pub fn join(files: &[PathBuf], output: impl Write, name: &Path) -> Result<(), Failure> {
    let unwritable = |error| failure(name, &error);
    let mut output = BufWriter::with_capacity(BUFFER_BYTES, output);
    let header = [MAGIC, &[VERSION]].concat();
    output.write_all(&header).map_err(unwritable)?;
    for path in files {
        let unreadable = |error| failure(path, &error);
        let input = File::open(path).and_then(Framing::new);
        let mut input = input.map_err(unreadable)?;
        while input.next().map_err(unreadable)?.is_some() {
            output.write_all(&input.record).map_err(unwritable)?;
        }
    }
    output.flush().map_err(unwritable)
}
