//! pprof's file: its `Profile` message, compressed with gzip.

use std::collections::HashMap;
use std::io::{self, Write};

use flate2::write::GzEncoder;
use flate2::Compression;
use prost::Message;

use super::amount::{whole, Amount, Amounts, Measure};
use super::protobuf::{Function, Line, Location, Mapping, Profile, Sample, ValueType};
use super::Summary;
use crate::message::escape_controls;
use crate::report::Frame;

type Part = fn(&Amounts) -> Amount;

/// The first two are named as in Go's heap profiles, which pprof's own flags select.
const KINDS: [(&str, Part); 4] = [
    ("alloc", |amounts| amounts.total),
    ("inuse", |amounts| amounts.exit),
    ("peak", |amounts| amounts.peak),
    ("short_lived", |amounts| amounts.short_lived),
];

/// pprof shows `measure` unless it is told otherwise.
pub fn pprof(output: &mut dyn Write, summary: &Summary, measure: Measure) -> io::Result<()> {
    let mut builder = Builder::default();
    builder.string("");
    for (name, _) in KINDS {
        builder.sample_type(&format!("{name}_objects"), "count");
        builder.sample_type(&format!("{name}_space"), "bytes");
    }
    builder.profile.default_sample_type = builder.string(match measure {
        Measure::Peak => "peak_space",
        Measure::Exit => "inuse_space",
        Measure::Total => "alloc_space",
        Measure::Calls => "alloc_objects",
        Measure::ShortLived => "short_lived_objects",
    });
    let starts = summary.processes.iter().map(|one| one.process.nanoseconds);
    builder.profile.time_nanos = starts.min().unwrap_or_default();
    for site in &summary.sites {
        let calls = site
            .frames
            .split_inclusive(|&index| !summary.frames[index].inlined);
        let location_id = calls.map(|call| builder.location(call, &summary.frames));
        let amounts = KINDS.map(|(_, amount)| amount(&site.amounts));
        let values = amounts.map(|amount| [amount.blocks, amount.bytes].map(whole));
        let sample = Sample {
            location_id: location_id.collect(),
            value: values.concat(),
        };
        builder.profile.sample.push(sample);
    }
    let mut encoder = GzEncoder::new(output, Compression::default());
    encoder.write_all(&builder.profile.encode_to_vec())?;
    encoder.finish().map(drop)
}

/// Ids count from 1, and strings from 0.
#[derive(Default)]
struct Builder<'a> {
    profile: Profile,
    strings: HashMap<String, u64>,
    mappings: HashMap<(u64, u64), u64>,
    functions: HashMap<(u64, u64), u64>,
    locations: HashMap<&'a [usize], u64>,
}

impl<'a> Builder<'a> {
    /// pprof prints names as they are.
    fn string(&mut self, text: &str) -> u64 {
        let table = &mut self.profile.string_table;
        let entry = self.strings.entry(escape_controls(text));
        *entry.or_insert_with_key(|text| {
            table.push(text.clone());
            table.len() as u64 - 1
        })
    }

    fn sample_type(&mut self, name: &str, unit: &str) {
        let (name, unit) = (self.string(name), self.string(unit));
        self.profile.sample_type.push(ValueType { name, unit });
    }

    /// `call` is the frames at one address: those that were inlined, then their host.
    fn location(&mut self, call: &'a [usize], frames: &[Frame]) -> u64 {
        if let Some(&id) = self.locations.get(call) {
            return id;
        }
        let id = self.profile.location.len() as u64 + 1;
        let line = |&index: &usize| Line {
            function_id: self.function(&frames[index]),
            line: frames[index].line.unwrap_or_default(),
        };
        let location = Location {
            id,
            line: call.iter().map(line).collect(),
            mapping_id: self.mapping(&frames[call[0]]),
            address: frames[call[0]].offset.unwrap_or_default(),
        };
        self.profile.location.push(location);
        self.locations.insert(call, id);
        id
    }

    fn function(&mut self, frame: &Frame) -> u64 {
        let name = self.string(&frame.function.clone().unwrap_or_else(|| frame.to_string()));
        let filename = self.string(frame.file.as_deref().unwrap_or_default());
        let functions = &mut self.profile.function;
        *self.functions.entry((name, filename)).or_insert_with(|| {
            let id = functions.len() as u64 + 1;
            functions.push(Function { id, name, filename });
            id
        })
    }

    /// It claims to be named already, so that pprof does not look for the module.
    fn mapping(&mut self, frame: &Frame) -> u64 {
        let Some(module) = &frame.module else {
            return 0;
        };
        let filename = self.string(module);
        let build_id = self.string(frame.build_id.as_deref().unwrap_or_default());
        let mappings = &mut self.profile.mapping;
        *self
            .mappings
            .entry((filename, build_id))
            .or_insert_with(|| {
                let id = mappings.len() as u64 + 1;
                mappings.push(Mapping {
                    id,
                    filename,
                    build_id,
                    has_functions: true,
                    has_filenames: true,
                    has_line_numbers: true,
                    has_inline_frames: true,
                });
                id
            })
    }
}
