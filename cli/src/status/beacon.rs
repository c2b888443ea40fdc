//! What runtime/shim/beacon.c publishes, and the ELF note that leads to it.

use std::fs::File;
use std::mem::size_of;
use std::os::unix::fs::FileExt;

use object::elf::{FileHeader64, PT_LOAD, PT_NOTE};
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader};
use object::{pod, NativeEndian as Native, Pod};

type Header = FileHeader64<Native>;
type Segment = <Header as FileHeader>::ProgramHeader;

const NOTE_TYPE: u32 = 1;
const LONGEST_NOTES: u64 = 64 * 1024;

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Standing {
    NotStarted,
    Bypassed,
    OptedOut,
    Serving,
}

pub struct Beacon {
    pub standing: Standing,
    pub guards_libc: bool,
    pub release: String,
    pub malloc: u64,
    pub heap_is_used: bool,
    /// As KEY=VALUE.
    pub options: Vec<String>,
}

fn read(file: &File, at: u64, count: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; count];
    file.read_exact_at(&mut bytes, at).ok().map(|()| bytes)
}

fn read_many<T: Pod>(file: &File, at: u64, count: usize) -> Option<Vec<T>> {
    let bytes = read(file, at, count * size_of::<T>())?;
    Some(pod::slice_from_bytes(&bytes, count).ok()?.0.to_vec())
}

/// Where the beacon is, for the image at `base` in a process's memory. With a base of 0, this also
/// tells whether an ELF file has one.
pub fn locate(image: &File, base: u64) -> Option<u64> {
    let header = read_many::<Header>(image, base, 1)?[0];
    let count = header.is_supported().then(|| header.e_phnum(Native))?;
    let segments = base.checked_add(header.e_phoff(Native))?;
    let segments = read_many::<Segment>(image, segments, count.into())?;
    let of_type = |kind| (segments.iter()).filter(move |segment| segment.p_type(Native) == kind);
    let first = of_type(PT_LOAD).next()?.p_vaddr(Native);
    of_type(PT_NOTE).find_map(|segment| {
        let start = base.wrapping_add(segment.p_vaddr(Native).wrapping_sub(first));
        let length = segment.p_filesz(Native).min(LONGEST_NOTES);
        let bytes = read(image, start, length as usize)?;
        let mut notes =
            NoteIterator::<Header>::new(Native, segment.p_align(Native), &bytes).ok()?;
        while let Some(note) = notes.next().ok()? {
            if note.name() == b"Moat" && note.n_type(Native) == NOTE_TYPE {
                let distance = i32::from_ne_bytes(note.desc().try_into().ok()?);
                let place = note.desc().as_ptr() as usize - bytes.as_ptr() as usize;
                return Some(start.wrapping_add_signed(place as i64 + i64::from(distance)));
            }
        }
        None
    })
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next().unwrap_or(bytes)).into_owned()
}

pub fn read_at(memory: &File, address: u64) -> Option<Beacon> {
    let bytes = read(memory, address, 512)?;
    let word = |at: usize| Some(u64::from_ne_bytes(bytes[at..at + 8].try_into().ok()?));
    let options = text(&bytes[40..]);
    let whole_lines = options.rsplit_once('\n').map_or("", |(whole, _)| whole);
    Some(Beacon {
        standing: match bytes[0] {
            1 => Standing::Serving,
            2 => Standing::OptedOut,
            3 => Standing::Bypassed,
            _ => Standing::NotStarted,
        },
        guards_libc: bytes[1] != 0,
        release: text(&bytes[2..24]),
        malloc: word(24)?,
        heap_is_used: read(memory, word(32)?, 8).is_some_and(|units| units != [0; 8]),
        options: whole_lines.lines().map(str::to_owned).collect(),
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn damaged_headers_give_a_place_or_none() {
        let library = concat!(env!("CARGO_MANIFEST_DIR"), "/../build/libmoat.so");
        let intact = &fs::read(library).unwrap()[..1024];
        let file = tempfile::tempfile().unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let found = (0..5000).filter(|_| {
            let mut image = intact.to_vec();
            for _ in 0..random.usize(..30) {
                image[random.usize(..intact.len())] = random.u8(..);
            }
            file.write_all_at(&image, 0).unwrap();
            locate(&file, 0).is_some()
        });
        assert!((100..4900).contains(&found.count()));
    }
}
