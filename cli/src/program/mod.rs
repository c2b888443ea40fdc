//! Which file a command names, and whether Moat can be preloaded into it.

mod elf;
mod executed;
mod format;
mod obstacle;
mod privilege;
mod search;
mod shebang;

pub use elf::{Architecture, Elf, Linkage};
pub use executed::names;
pub use format::Format;
pub use obstacle::examine;
pub use search::find;

/// Runs scripts that name no interpreter.
pub const SHELL: &str = "/bin/sh";
