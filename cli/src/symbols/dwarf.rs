//! What one file says about an offset.

use std::borrow::Cow;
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
        Some(section) => section.uncompressed_data(),
        None => Ok(Cow::default()),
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

/// From the symbol tables. A function that merely lies before the offset does not count.
pub fn function_around(elf: &Elf, offset: u64) -> Option<String> {
    let symbol = elf.symbols().chain(elf.dynamic_symbols()).find(|symbol| {
        let into = offset.checked_sub(symbol.address());
        symbol.kind() == SymbolKind::Text && into.is_some_and(|into| into < symbol.size())
    })?;
    Some(addr2line::demangle_auto(symbol.name().ok()?.into(), None).into())
}
