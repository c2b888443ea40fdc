//! Turns bytes into records, and keeps nothing but the ids of the current process.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::fields::{damage, Fields};
use super::framing::{failure, Framing};
use super::record::{Block, Call, Content, End, Process, Reach, Record, Scope};
use super::stacks::{Address, Image, ImageId, Stack, StackId, Stacks};
use crate::message::Failure;
use crate::symbols;

const PROCESS: u8 = 1;
const IMAGE: u8 = 2;
const STACK: u8 = 3;
const HEAP: u8 = 4;
const BLOCK: u8 = 5;
const SIZES: u8 = 6;
const THREAD: u8 = 7;
const CALL: u8 = 8;
const WARNING: u8 = 9;
const END: u8 = 10;

// The most that the runtime writes. Each frame gets a copy of its image's path and build id, so
// without these a small file could take all memory.
const MOST_FRAMES: u64 = 32;
const LONGEST_PATH: usize = 4096;
const LONGEST_BUILD_ID: usize = 32;

pub struct Reader<R = File> {
    name: PathBuf,
    framing: Framing<R>,
    context: Context,
}

/// What each process starts afresh.
#[derive(Default)]
struct Context {
    has_process: bool,
    images: HashMap<u64, ImageId>,
    stacks: HashMap<u64, StackId>,
    last_address: u64,
    thread: u64,
    microseconds: u64,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let file = File::open(path).map_err(|error| failure(path, &error))?;
        Self::new(file, path)
    }
}

impl<R: Read> Reader<R> {
    /// `name` is what errors call the input.
    pub fn new(input: R, name: &Path) -> Result<Self, Failure> {
        Ok(Self {
            name: name.to_owned(),
            framing: Framing::new(input).map_err(|error| failure(name, &error))?,
            context: Context::default(),
        })
    }

    /// Every call must pass the same `stacks`, which other readers may share. Only a warning can
    /// come before the first process.
    pub fn next(&mut self, stacks: &mut Stacks) -> Result<Option<Record>, Failure> {
        let failed = |error| failure(&self.name, &error);
        while let Some((tag, mut fields)) = self.framing.next().map_err(failed)? {
            let record = self.context.decode(tag, &mut fields, stacks);
            if let Some(record) = record.map_err(failed)? {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }
}

impl Context {
    fn decode(
        &mut self,
        tag: u8,
        fields: &mut Fields,
        stacks: &mut Stacks,
    ) -> io::Result<Option<Record>> {
        Ok(Some(match tag {
            PROCESS => Record::Process(self.process(fields)?),
            WARNING => Record::Warning(fields.text()?),
            IMAGE..=END if !self.has_process => return Err(damage("it names no process")),
            HEAP => Record::Heap(fields.text()?),
            BLOCK => Record::Block(self.block(fields)?),
            SIZES => Record::Sizes {
                size: fields.number()?,
                count: fields.number()?,
            },
            CALL => Record::Call(self.call(fields)?),
            END => Record::End(End {
                reachable_blocks: fields.number()?,
                reachable_bytes: fields.number()?,
                paused_microseconds: fields.number()?,
            }),
            IMAGE => return self.add_image(fields, stacks).map(|()| None),
            STACK => return self.add_stack(fields, stacks).map(|()| None),
            THREAD => {
                self.thread = fields.number()?;
                return Ok(None);
            }
            _ => return Ok(None),
        }))
    }

    fn process(&mut self, fields: &mut Fields) -> io::Result<Process> {
        *self = Self::default();
        self.has_process = true;
        Ok(Process {
            content: match fields.number()? {
                1 => Content::Snapshot,
                2 => Content::Trace,
                3 => Content::Profile,
                _ => Content::Unknown,
            },
            pid: fields.number()?,
            parent: fields.number()?,
            nanoseconds: fields.number()?,
            program: fields.text()?,
            scope: match fields.number()? {
                0 => Scope::Leaks,
                1 => Scope::Stacks,
                _ => Scope::Blocks,
            },
        })
    }

    fn add_image(&mut self, fields: &mut Fields, stacks: &mut Stacks) -> io::Result<()> {
        let (id, is_runtime) = (fields.number()?, fields.number()? != 0);
        let (path, build_id) = (fields.bytes()?, fields.bytes()?);
        if path.len() > LONGEST_PATH {
            return Err(damage(&format!(
                "a path is longer than {LONGEST_PATH} bytes"
            )));
        }
        if build_id.len() > LONGEST_BUILD_ID {
            return Err(damage(&format!(
                "a build id is longer than {LONGEST_BUILD_ID} bytes"
            )));
        }
        let image = Image {
            is_runtime,
            path: OsStr::from_bytes(path).into(),
            build_id: symbols::hex(build_id),
        };
        self.images.insert(id, stacks.add_image(image));
        Ok(())
    }

    fn add_stack(&mut self, fields: &mut Fields, stacks: &mut Stacks) -> io::Result<()> {
        let (id, function, depth) = (fields.number()?, fields.text()?, fields.number()?);
        if depth > fields.0.len() as u64 {
            return Err(damage("a stack is longer than its record"));
        }
        if depth > MOST_FRAMES {
            return Err(damage(&format!(
                "a stack has more than {MOST_FRAMES} frames"
            )));
        }
        let address = |_| {
            Ok(Address {
                image: known(&self.images, fields.number()?, "an image is missing")?,
                offset: fields.number()?,
            })
        };
        let addresses = (0..depth).map(address).collect::<io::Result<_>>()?;
        let stack = Stack {
            function,
            addresses,
        };
        self.stacks.insert(id, stacks.add(stack));
        Ok(())
    }

    fn stack(&self, fields: &mut Fields) -> io::Result<Option<StackId>> {
        known(&self.stacks, fields.number()?, "a stack is missing")
    }

    fn block(&mut self, fields: &mut Fields) -> io::Result<Block> {
        Ok(Block {
            address: fields.pointer(&mut self.last_address)?,
            size: fields.number()?,
            reach: match fields.number()? {
                0 => Reach::Reachable,
                1 => Reach::Direct,
                2 => Reach::Indirect,
                3 => Reach::Cycle,
                _ => return Err(damage("a block has an unknown reach")),
            },
            stack: self.stack(fields)?,
            argument: fields.number()?,
            order: fields.number()?,
            weight: fields.number()?,
            holder: fields.pointer(&mut self.last_address)?,
        })
    }

    fn call(&mut self, fields: &mut Fields) -> io::Result<Call> {
        let stack = self.stack(fields)?;
        self.microseconds = self.microseconds.saturating_add(fields.number()?);
        Ok(Call {
            thread: self.thread,
            stack,
            microseconds: self.microseconds,
            passed: fields.pointer(&mut self.last_address)?,
            result: fields.pointer(&mut self.last_address)?,
            size: fields.number()?,
            argument: fields.number()?,
            weight: fields.number()?,
        })
    }
}

fn known<T: Copy>(ids: &HashMap<u64, T>, id: u64, otherwise: &str) -> io::Result<Option<T>> {
    let find = || ids.get(&id).copied().ok_or_else(|| damage(otherwise));
    (id != 0).then(find).transpose()
}
