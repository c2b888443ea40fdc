//! What one file says about an offset.

use std::borrow::Cow;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use addr2line::gimli::{self, DwarfSections, EndianSlice, LittleEndian};
use addr2line::Context;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::file::Elf;

#[derive(Default)]
pub struct Place {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// For each offset, the innermost inlined call first.
pub type PlacesByOffset = BTreeMap<u64, Vec<Place>>;

fn sections<'data>(elf: Option<&Elf<'data>>) -> Option<DwarfSections<Cow<'data, [u8]>>> {
    let load = |id: gimli::SectionId| match elf.and_then(|elf| elf.section_by_name(id.name())) {
        // Where variables are is of no use here, and takes long to unpack.
        Some(section) if !id.name().starts_with(".debug_loc") => section.uncompressed_data(),
        _ => Ok(Cow::default()),
    };
    DwarfSections::load(load).ok()
}

/// None if the file has no DWARF that can be read.
pub fn source_lines(
    elf: &Elf,
    supplement: Option<&Elf>,
    offsets: &BTreeSet<u64>,
) -> Option<PlacesByOffset> {
    elf.section_by_name(".debug_info")?;
    let (own, shared) = (sections(Some(elf))?, sections(supplement)?);
    let dwarf = own.borrow_with_sup(&shared, |bytes| EndianSlice::new(bytes, LittleEndian));
    let context = Context::from_dwarf(dwarf).ok()?;
    let known = offsets
        .iter()
        .filter_map(|&offset| Some((offset, places(&context, offset)?)));
    Some(known.collect())
}

fn places(context: &Context<impl gimli::Reader>, offset: u64) -> Option<Vec<Place>> {
    // The library looks at the range from the offset to the next one.
    offset.checked_add(1)?;
    let mut frames = context.find_frames(offset).skip_all_loads().ok()?;
    let mut places = Vec::new();
    while let Some(frame) = frames.next().ok()? {
        let location = frame.location.as_ref();
        places.push(Place {
            function: frame
                .function
                .and_then(|name| Some(name.demangle().ok()?.into())),
            file: location
                .and_then(|location| location.file)
                .map(String::from),
            line: location.and_then(|location| location.line),
        });
    }
    (!places.is_empty()).then_some(places)
}

/// The function or variable round each offset, from the symbol tables. One that merely lies before
/// an offset does not count.
pub fn symbols_around(elf: &Elf, offsets: &BTreeSet<u64>) -> BTreeMap<u64, String> {
    let mut names = BTreeMap::new();
    for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
        if !matches!(symbol.kind(), SymbolKind::Text | SymbolKind::Data) {
            continue;
        }
        let extent = symbol.address()..symbol.address().saturating_add(symbol.size());
        let mut name = None;
        for &offset in offsets.range(extent) {
            if let (Entry::Vacant(entry), Ok(raw)) = (names.entry(offset), symbol.name()) {
                let demangle = || addr2line::demangle_auto(raw.into(), None).into_owned();
                entry.insert(name.get_or_insert_with(demangle).clone());
            }
        }
    }
    names
}
