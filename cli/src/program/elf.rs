//! The few facts about an ELF file that decide whether preloading works. Like the kernel, this
//! reads the program headers and never the sections.

use std::ffi::OsStr;
use std::fmt;
use std::io::{Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{Endianness, FileKind, ReadCache, ReadRef};

/// No real loader path or dynamic segment is this long; a damaged header may claim gigabytes.
const LONGEST_SEGMENT_READ: u64 = 64 * 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Architecture {
    machine: u16,
    is_64_bit: bool,
    is_big_endian: bool,
}

#[derive(Debug, PartialEq)]
pub enum Linkage {
    Dynamic {
        loader: PathBuf,
    },
    /// Static, or static-pie.
    Static,
    /// A shared object that names no loader. One that can be run is a dynamic loader.
    SharedObject,
}

#[derive(Debug)]
pub struct Elf {
    pub architecture: Architecture,
    pub linkage: Linkage,
}

impl Elf {
    /// `None` unless the file is a well-formed executable or shared object.
    pub fn read(file: impl Read + Seek) -> Option<Self> {
        let data = &ReadCache::new(file);
        match FileKind::parse(data).ok()? {
            FileKind::Elf32 => parse::<FileHeader32<Endianness>>(data),
            FileKind::Elf64 => parse::<FileHeader64<Endianness>>(data),
            _ => None,
        }
    }
}

fn parse<'data, Header: FileHeader>(data: impl ReadRef<'data>) -> Option<Elf> {
    let header = Header::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let is_loadable = matches!(header.e_type(endian), elf::ET_EXEC | elf::ET_DYN);
    if !is_loadable || header.e_phnum(endian) == elf::PN_XNUM {
        return None;
    }
    let architecture = Architecture {
        machine: header.e_machine(endian),
        is_64_bit: header.is_class_64(),
        is_big_endian: header.is_big_endian(),
    };
    let linkage = linkage(header.program_headers(endian, data).ok()?, endian, data)?;
    Some(Elf {
        architecture,
        linkage,
    })
}

fn linkage<'data, Segment: ProgramHeader>(
    segments: &[Segment],
    endian: Segment::Endian,
    data: impl ReadRef<'data>,
) -> Option<Linkage> {
    let find = |kind| {
        segments
            .iter()
            .find(|segment| segment.p_type(endian) == kind)
    };
    let Some(segment) = find(elf::PT_INTERP).or_else(|| find(elf::PT_DYNAMIC)) else {
        return Some(Linkage::Static);
    };
    if segment.p_filesz(endian).into() > LONGEST_SEGMENT_READ {
        return None;
    }
    if let Some(loader) = segment.interpreter(endian, data).ok()? {
        let loader = OsStr::from_bytes(loader).into();
        return Some(Linkage::Dynamic { loader });
    }
    // A static-pie program and the loader both have a dynamic segment. Only the loader has a name.
    let mut entries = segment.dynamic(endian, data).ok()??.iter();
    if entries.any(|entry| entry.tag32(endian) == Some(elf::DT_SONAME)) {
        Some(Linkage::SharedObject)
    } else {
        Some(Linkage::Static)
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let bits = if self.is_64_bit { 64 } else { 32 };
        let order = if self.is_big_endian {
            " big-endian"
        } else {
            ""
        };
        let name = match self.machine {
            elf::EM_386 => "x86",
            elf::EM_X86_64 => "x86-64",
            elf::EM_ARM => "Arm",
            elf::EM_AARCH64 => "AArch64",
            elf::EM_RISCV => "RISC-V",
            other => return write!(out, "{bits}-bit{order} ELF machine {other}"),
        };
        write!(out, "{bits}-bit{order} {name}")
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::{self, Cursor, SeekFrom};

    use super::*;

    /// Counts the bytes that are read through it.
    struct Meter<'a> {
        file: Cursor<&'a [u8]>,
        bytes_read: usize,
    }

    impl Read for Meter<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let count = self.file.read(buffer)?;
            self.bytes_read += count;
            Ok(count)
        }
    }

    impl Seek for Meter<'_> {
        fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
            self.file.seek(position)
        }
    }

    fn read_metered(image: &[u8]) -> (Option<Elf>, usize) {
        let file = Cursor::new(image);
        let mut meter = Meter {
            file,
            bytes_read: 0,
        };
        (Elf::read(&mut meter), meter.bytes_read)
    }

    #[test]
    fn a_big_program_is_judged_from_less_than_a_page() {
        let image = fs::read("/proc/self/exe").unwrap();
        let (elf, bytes_read) = read_metered(&image);
        assert!(matches!(elf.unwrap().linkage, Linkage::Dynamic { .. }));
        assert!(image.len() > 500_000 && bytes_read < 4096, "{bytes_read}");
    }

    #[test]
    fn damaged_headers_are_refused_or_read_without_a_panic() {
        const SEEDS: u64 = 20_000;
        const HEADERS: usize = 256;
        let mut image = fs::read("/proc/self/exe").unwrap();
        let intact = image[..HEADERS].to_vec();
        let mut refused = 0;
        for seed in 0..SEEDS {
            let mut random = fastrand::Rng::with_seed(seed);
            image[..HEADERS].copy_from_slice(&intact);
            for _ in 0..random.usize(1..12) {
                image[random.usize(..HEADERS)] = random.u8(..);
            }
            let length = if random.bool() {
                image.len()
            } else {
                random.usize(..2000)
            };
            refused += u64::from(read_metered(&image[..length]).0.is_none());
        }
        assert!(refused > 0 && refused < SEEDS, "{refused} refused");
    }
}
