//! Where the files with a build id may be. None is used before its own id has been compared.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use super::dwarf::{self, Place, PlacesByOffset};
use super::file::ElfFile;

const SYSTEM_FOLDER: &str = "/usr/lib/debug";

pub struct Places {
    pub has_debug_information: bool,
    pub by_offset: PlacesByOffset,
}

pub struct Finder<'a> {
    folders: &'a [PathBuf],
    /// Every ELF file under `folders`, by build id. Made only if the usual places fail.
    index: OnceCell<HashMap<String, Vec<PathBuf>>>,
}

impl<'a> Finder<'a> {
    pub fn new(folders: &'a [PathBuf]) -> Self {
        let index = OnceCell::new();
        Self { folders, index }
    }

    /// `paths` are where processes had the module.
    pub fn look_up(&self, build_id: &str, paths: Vec<PathBuf>, offsets: &BTreeSet<u64>) -> Places {
        let mut files = Vec::new();
        let mut lines = None;
        for file in self.files(build_id, paths) {
            lines = self.source_lines(&file, offsets);
            files.push(file);
            if lines.is_some() {
                break;
            }
        }
        let has_debug_information = lines.is_some();
        let mut by_offset = lines.unwrap_or_default();
        for &offset in offsets {
            by_offset
                .entry(offset)
                .or_insert_with(|| vec![Place::default()]);
        }
        for elf in files.iter().rev().map(ElfFile::elf) {
            let is_nameless =
                |places: &[Place]| places.last().is_some_and(|last| last.function.is_none());
            let nameless = by_offset.iter().filter(|(_, places)| is_nameless(places));
            let nameless = nameless.map(|(&offset, _)| offset).collect();
            for (offset, name) in dwarf::symbols_around(&elf, &nameless) {
                if let Some(place) = by_offset.get_mut(&offset).and_then(|all| all.last_mut()) {
                    place.function = Some(name);
                }
            }
        }
        Places {
            has_debug_information,
            by_offset,
        }
    }

    fn source_lines(&self, file: &ElfFile, offsets: &BTreeSet<u64>) -> Option<PlacesByOffset> {
        let link = file.supplement();
        let supplement = link
            .as_ref()
            .and_then(|(path, id)| self.files(id, vec![path.clone()]).next());
        let supplement = supplement.as_ref().map(ElfFile::elf);
        dwarf::source_lines(&file.elf(), supplement.as_ref(), offsets)
    }

    /// The files with this id, those that are cheapest to find first.
    fn files<'s>(
        &'s self,
        build_id: &'s str,
        mut paths: Vec<PathBuf>,
    ) -> impl Iterator<Item = ElfFile> + 's {
        paths.extend(Vec::from_iter(
            paths.iter().flat_map(|path| linked(path, build_id)),
        ));
        paths.extend(self.in_trees(build_id));
        let indexed = std::iter::once(()).flat_map(move |()| self.index().get(build_id));
        let paths = paths.into_iter().chain(indexed.flatten().cloned());
        paths.filter_map(move |path| ElfFile::matching(&path, build_id))
    }

    fn in_trees(&self, build_id: &str) -> Vec<PathBuf> {
        if build_id.len() < 3 || !build_id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Vec::new();
        }
        let name = format!("{}/{}.debug", &build_id[..2], &build_id[2..]);
        let folders = self.folders.iter().map(PathBuf::as_path);
        folders
            .chain([Path::new(SYSTEM_FOLDER)])
            .flat_map(|folder| [folder.join(".build-id").join(&name), folder.join(&name)])
            .collect()
    }

    fn index(&self) -> &HashMap<String, Vec<PathBuf>> {
        self.index.get_or_init(|| {
            let mut index = HashMap::<String, Vec<PathBuf>>::new();
            let mut folders = self.folders.to_vec();
            while let Some(folder) = folders.pop() {
                for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                    // Links to folders are not followed, so the walk ends.
                    if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                        folders.push(entry.path());
                    } else if let Some(file) = ElfFile::open(&entry.path()) {
                        index.entry(file.build_id).or_default().push(file.path);
                    }
                }
            }
            index
        })
    }
}

/// The places in which gdb too looks for the file that a module's .gnu_debuglink names.
fn linked(module: &Path, build_id: &str) -> Vec<PathBuf> {
    let name = ElfFile::matching(module, build_id).and_then(|file| file.debug_link());
    let (Some(name), Ok(module)) = (name, module.canonicalize()) else {
        return Vec::new();
    };
    let folder = module.parent().unwrap_or(&module);
    let mirror = Path::new(SYSTEM_FOLDER).join(folder.strip_prefix("/").unwrap_or(folder));
    [folder, &folder.join(".debug"), &mirror]
        .map(|folder| folder.join(&name))
        .into()
}
