//! All that was learnt from the files, with names for the frames that had none.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;

use super::frame::Frame;
use super::group::Bug;
use crate::message;
use crate::symbols::{Finder, Places};

/// Changes only when a field goes away or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Summary {
    version: u32,
    pub bugs: Vec<Bug>,
    pub missing_debug_files: Vec<Module>,
    pub skipped: Vec<Skipped>,
}

#[derive(Serialize)]
pub struct Skipped {
    pub file: String,
    pub line: u64,
    pub reason: String,
}

#[derive(Default, Serialize)]
pub struct Module {
    pub build_id: String,
    /// Where the processes had it.
    pub paths: BTreeSet<String>,
    #[serde(skip)]
    offsets: BTreeSet<u64>,
}

impl Summary {
    pub fn new(mut bugs: Vec<Bug>, skipped: Vec<Skipped>, debug_folders: &[PathBuf]) -> Self {
        let finder = Finder::new(debug_folders);
        let mut missing_debug_files = Vec::new();
        let mut places = BTreeMap::new();
        for (build_id, module) in modules_to_look_up(&mut bugs) {
            let paths = module.paths.iter().map(PathBuf::from).collect();
            let found = finder.look_up(&build_id, paths, &module.offsets);
            if !found.has_debug_information {
                missing_debug_files.push(module);
            }
            places.insert(build_id, found);
        }
        for stack in stacks(&mut bugs) {
            *stack = stack
                .drain(..)
                .flat_map(|frame| named(frame, &places))
                .collect();
        }
        Self {
            version: VERSION,
            bugs,
            missing_debug_files,
            skipped,
        }
    }
}

fn stacks(bugs: &mut [Bug]) -> impl Iterator<Item = &mut Vec<Frame>> {
    bugs.iter_mut().flat_map(|bug| bug.example.stacks_mut())
}

/// The build id and the offset of a frame that has no source line yet.
fn question(frame: &Frame) -> Option<(String, u64)> {
    let build_id = frame.build_id.as_ref().filter(|id| !id.is_empty())?;
    let is_open = frame.file.is_none() && !frame.inlined;
    is_open.then_some((build_id.to_ascii_lowercase(), frame.offset?))
}

fn modules_to_look_up(bugs: &mut [Bug]) -> BTreeMap<String, Module> {
    let mut modules = BTreeMap::<String, Module>::new();
    for frame in stacks(bugs).flatten() {
        if let Some((build_id, offset)) = question(frame) {
            let module = modules.entry(build_id.clone()).or_default();
            module.build_id = build_id;
            module.paths.extend(frame.module.clone());
            module.offsets.insert(offset);
        }
    }
    modules
}

fn named(frame: Frame, modules: &BTreeMap<String, Places>) -> Vec<Frame> {
    let places = question(&frame).and_then(|(id, offset)| modules[&id].by_offset.get(&offset));
    frame.at(places)
}

/// One line, with its end.
pub fn json(value: &impl Serialize) -> String {
    let mut escaped = String::new();
    // JSON itself lets through some characters that a terminal acts on.
    for character in serde_json::to_string(value)
        .expect("all keys are text")
        .chars()
    {
        if message::is_control(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped + "\n"
}
