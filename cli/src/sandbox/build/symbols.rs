//! What libraries and objects define and need.

use std::collections::BTreeSet;
use std::fs;

use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{Architecture, Endianness, Object, ObjectKind, ObjectSymbol};

use crate::message::Failure;
use crate::sandbox::interface::Exports;
use crate::sandbox::request::{unreadable, Request};
use crate::sandbox::{failed, misused, work};

const ARCHITECTURE: Architecture = match cfg!(target_arch = "aarch64") {
    true => Architecture::Aarch64,
    false => Architecture::X86_64,
};

/// Of `--library`, if it serves a back end.
pub fn shared_exports(request: &Request) -> Result<Option<Exports>, Failure> {
    let mut symbols = BTreeSet::new();
    for path in &request.libraries {
        let data = fs::read(path).map_err(|error| unreadable("--library", path, &error))?;
        symbols.extend(dynamic_symbols(&data).ok_or_else(|| {
            misused(format!(
                "--library {path}: this is not a shared library for this machine. Give the .so \
                 file itself, not a static library or a linker script"
            ))
        })?);
    }
    let place = "the library";
    let is_used = request.builds_native() && !request.libraries.is_empty();
    Ok(is_used.then_some(Exports { place, symbols }))
}

/// A symbol with a hidden version is only there for programs that were linked long ago.
fn dynamic_symbols(data: &[u8]) -> Option<Vec<String>> {
    let file = ElfFile64::<Endianness>::parse(data).ok()?;
    if file.kind() != ObjectKind::Dynamic || file.architecture() != ARCHITECTURE {
        return None;
    }
    let versions = file
        .elf_section_table()
        .versions(file.endian(), data)
        .ok()?;
    let versions = versions.unwrap_or_default();
    let symbols = file.dynamic_symbols().filter(|symbol| {
        !symbol.is_undefined()
            && !versions
                .version_index(file.endian(), symbol.index())
                .is_hidden()
    });
    Some(symbols.filter_map(|symbol| name_of(&symbol)).collect())
}

pub fn in_archive(path: &str) -> Result<BTreeSet<String>, Failure> {
    let data = work::read(path)?;
    let index = ArchiveFile::parse(&*data).and_then(|archive| archive.symbols());
    let index = index.map_err(|error| failed(format!("cannot read {path}: {error}")))?;
    let symbols = index.into_iter().flatten().flatten();
    Ok(symbols
        .map(|symbol| String::from_utf8_lossy(symbol.name()).into_owned())
        .collect())
}

/// From wasm-objdump's lines, such as `- 3: F <inflate> func=2 [ binding=global vis=hidden ]`.
pub fn in_wasm_listing(listing: &str) -> BTreeSet<String> {
    let defined = listing.lines().filter_map(|line| {
        let (name, flags) = line.split_once(": F <")?.1.rsplit_once('>')?;
        let is_exported = !flags.contains("undefined") && !flags.contains("binding=local");
        is_exported.then(|| name.to_owned())
    });
    defined.collect()
}

fn name_of<'data>(symbol: &impl ObjectSymbol<'data>) -> Option<String> {
    symbol.name().ok().map(str::to_owned)
}
