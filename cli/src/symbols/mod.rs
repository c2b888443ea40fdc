//! Functions, files and lines for offsets in a module that is known by its build id.

mod dwarf;
mod file;
mod finder;

pub use dwarf::{Place, PlacesByOffset};
pub use file::hex;
pub use finder::{Finder, Places};
