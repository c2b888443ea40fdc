//! An ELF file that is known to have a certain build id.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::{Object, ReadCache};

/// Parts are read as they are needed: a debug file can be gigabytes long.
pub type Elf<'data> = object::File<'data, &'data ReadCache<File>>;

pub struct ElfFile {
    pub path: PathBuf,
    pub build_id: String,
    data: ReadCache<File>,
}

impl ElfFile {
    pub fn open(path: &Path) -> Option<Self> {
        // Paths come from reports. Opening a pipe could block, and opening a device could act.
        if !path.is_file() {
            return None;
        }
        let data = ReadCache::new(File::open(path).ok()?);
        let build_id = hex(Elf::parse(&data).ok()?.build_id().ok()??);
        let path = path.to_owned();
        Some(Self {
            path,
            build_id,
            data,
        })
    }

    pub fn matching(path: &Path, build_id: &str) -> Option<Self> {
        Self::open(path).filter(|file| file.build_id == build_id)
    }

    pub fn elf(&self) -> Elf<'_> {
        Elf::parse(&self.data).expect("the same cached bytes parsed before")
    }

    /// The name of the separate debug file.
    pub fn debug_link(&self) -> Option<PathBuf> {
        let (name, _checksum) = self.elf().gnu_debuglink().ok()??;
        Some(Path::new(OsStr::from_bytes(name)).file_name()?.into())
    }

    /// The path and the build id of the file into which dwz moved what several modules share.
    pub fn supplement(&self) -> Option<(PathBuf, String)> {
        let (path, build_id) = self.elf().gnu_debugaltlink().ok()??;
        let folder = self.path.canonicalize().ok()?.parent()?.to_owned();
        Some((folder.join(OsStr::from_bytes(path)), hex(build_id)))
    }
}

pub fn hex(bytes: &[u8]) -> String {
    Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).concat()
}
