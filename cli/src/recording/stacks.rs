//! The stacks of any number of recordings, each kept once, and their names.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;
use std::path::PathBuf;
use std::rc::Rc;

use crate::report::Frame;
use crate::symbols::{Finder, PlacesByOffset};

/// glibc has two frames and _start beyond main. A `main` with more is some other function.
const FRAMES_BEYOND_MAIN: usize = 3;

/// Equal for the same function, modules and offsets, whichever process they come from.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct StackId(u32);

#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct ImageId(u32);

#[derive(Eq, Hash, PartialEq)]
pub struct Image {
    pub is_runtime: bool,
    pub path: PathBuf,
    pub build_id: String,
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub struct Address {
    pub image: Option<ImageId>,
    pub offset: u64,
}

#[derive(Eq, Hash, PartialEq)]
pub struct Stack {
    pub function: String,
    pub addresses: Vec<Address>,
}

#[derive(Default)]
pub struct Stacks {
    debug_folders: Vec<PathBuf>,
    images: Numbered<Image>,
    stacks: Numbered<Stack>,
    places: HashMap<ImageId, PlacesByOffset>,
    /// How many stacks, from the first on, have been looked up.
    looked_up: usize,
    keeps_runtime_frames: bool,
}

impl Stacks {
    pub fn new(debug_folders: &[PathBuf]) -> Self {
        Self {
            debug_folders: debug_folders.to_vec(),
            ..Self::default()
        }
    }

    pub(super) fn add_image(&mut self, image: Image) -> ImageId {
        ImageId(self.images.add(image))
    }

    pub(super) fn add(&mut self, stack: Stack) -> StackId {
        StackId(self.stacks.add(stack))
    }

    /// The allocator's function, such as `malloc`.
    pub fn function(&self, id: StackId) -> &str {
        &self.stacks.get(id.0).function
    }

    /// The program's own call first, and `main` last.
    ///
    /// A stack that is new since the last call makes this read debug files again, for all new
    /// stacks at once. So read ahead as far as possible, and keep what is made of the frames.
    pub fn frames(&mut self, id: StackId) -> Vec<Frame> {
        if id.0 as usize >= self.looked_up {
            self.look_up();
        }
        let addresses = self.trimmed(self.stacks.get(id.0));
        let mut frames = Vec::new();
        for (index, &address) in addresses.iter().enumerate() {
            frames.extend(self.named(address));
            let function = frames.last().and_then(|frame| frame.function.as_deref());
            if function == Some("main") && addresses.len() - (index + 1) <= FRAMES_BEYOND_MAIN {
                break;
            }
        }
        frames
    }

    /// Every frame's image and offset, whatever debug files there are.
    pub fn addresses(&self, id: StackId) -> impl Iterator<Item = (Option<&Image>, u64)> {
        let addresses = self.stacks.get(id.0).addresses.iter();
        addresses.map(|each| (each.image.map(|id| self.images.get(id.0)), each.offset))
    }

    /// Whether `frames` also gives those of the C and C++ runtimes at either end.
    pub fn keep_runtime_frames(&mut self, keeps: bool) {
        (self.keeps_runtime_frames, self.looked_up) = (keeps, 0);
    }

    /// Leaves out the runtime's frames at either end, unless the stack has no others.
    fn trimmed<'a>(&self, stack: &'a Stack) -> &'a [Address] {
        let is_runtime = |image: ImageId| self.images.get(image.0).is_runtime;
        let is_own = |address: &Address| !address.image.is_some_and(is_runtime);
        let all = &stack.addresses;
        // _start is in the program, beyond glibc's two frames.
        let inside = match all.as_slice() {
            [inside @ .., a, b, _] if !is_own(a) && !is_own(b) && inside.iter().any(is_own) => {
                inside
            }
            _ => all,
        };
        match (
            inside.iter().position(is_own),
            inside.iter().rposition(is_own),
        ) {
            (Some(first), Some(last)) if !self.keeps_runtime_frames => &all[first..=last],
            _ => all,
        }
    }

    fn look_up(&mut self) {
        let mut questions = BTreeMap::<ImageId, BTreeSet<u64>>::new();
        for stack in &self.stacks.items[self.looked_up..] {
            for address in self.trimmed(stack) {
                let Some(image) = address.image else { continue };
                let places = self.places.get(&image);
                if !places.is_some_and(|places| places.contains_key(&address.offset)) {
                    questions.entry(image).or_default().insert(address.offset);
                }
            }
        }
        let finder = Finder::new(&self.debug_folders);
        for (id, offsets) in questions {
            let image = self.images.get(id.0);
            let found = finder.look_up(&image.build_id, vec![image.path.clone()], &offsets);
            self.places.entry(id).or_default().extend(found.by_offset);
        }
        self.looked_up = self.stacks.items.len();
    }

    fn named(&self, address: Address) -> Vec<Frame> {
        let image = address.image.map(|id| self.images.get(id.0));
        let build_id = image.map(|image| image.build_id.clone());
        let frame = Frame {
            module: image.map(|image| image.path.to_string_lossy().into_owned()),
            offset: Some(address.offset),
            build_id: build_id.filter(|id| !id.is_empty()),
            ..Frame::default()
        };
        let places = address.image.and_then(|id| self.places.get(&id));
        frame.at(places.and_then(|places| places.get(&address.offset)))
    }
}

/// Whether the text is in the frame as it is printed, or in its module's path.
pub fn mentions(frame: &Frame, text: &str) -> bool {
    let module = frame.module.as_deref().unwrap_or_default();
    module.contains(text) || frame.to_string().contains(text)
}

/// Gives equal items one number, from 0 up.
struct Numbered<T> {
    items: Vec<Rc<T>>,
    numbers: HashMap<Rc<T>, u32>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            numbers: HashMap::new(),
        }
    }
}

impl<T: Eq + Hash> Numbered<T> {
    fn add(&mut self, item: T) -> u32 {
        let entry = self.numbers.entry(Rc::new(item));
        *entry.or_insert_with_key(|item| {
            self.items.push(Rc::clone(item));
            self.items.len() as u32 - 1
        })
    }

    fn get(&self, number: u32) -> &T {
        &self.items[number as usize]
    }
}
