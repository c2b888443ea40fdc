//! What kind of executable a file is, from its first bytes.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use object::elf::ELFMAG;

use super::elf::{Elf, Linkage};
use super::shebang::{Shebang, HEAD_SIZE};

pub enum Format {
    Elf(Elf),
    Script(Shebang),
    /// The kernel refuses it, and a shell then runs it as a shell script.
    Text,
    /// A binary that is not valid ELF, or no regular file.
    Other,
    /// It may still be executable.
    Unreadable,
}

impl Format {
    pub fn of(path: &Path) -> Self {
        // Opening a FIFO would block.
        if !path.is_file() {
            return Self::Other;
        }
        let Ok(file) = File::open(path) else {
            return Self::Unreadable;
        };
        let mut head = Vec::with_capacity(HEAD_SIZE);
        if (&file)
            .take(HEAD_SIZE as u64)
            .read_to_end(&mut head)
            .is_err()
        {
            return Self::Unreadable;
        }
        if head.starts_with(&ELFMAG) {
            return Elf::read(file).map_or(Self::Other, Self::Elf);
        }
        if let Some(shebang) = Shebang::parse(&head) {
            return Self::Script(shebang);
        }
        // The test that bash and dash make: a NUL in the first line.
        match head.iter().find(|byte| matches!(byte, b'\n' | 0)) {
            Some(0) => Self::Other,
            _ => Self::Text,
        }
    }

    /// The script's interpreter, or the program's dynamic loader.
    pub fn interpreter(self) -> Option<PathBuf> {
        match self {
            Self::Script(shebang) => Some(shebang.interpreter),
            Self::Elf(Elf {
                linkage: Linkage::Dynamic { loader },
                ..
            }) => Some(loader),
            _ => None,
        }
    }
}
