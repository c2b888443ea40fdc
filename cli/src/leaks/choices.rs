//! The flags that say what a listing holds, and where it goes.

use std::path::PathBuf;

use crate::recording::Scope;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Default, clap::Args)]
pub struct Choices {
    /// Text is for people, and JSON, one object on a line, for scripts and moat report
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,

    /// Write the listing here; - is standard output
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// One entry for each stack, the most bytes first, in place of one for each block
    #[arg(long)]
    pub group: bool,

    /// Also list the blocks that are still reachable
    #[arg(long)]
    pub reachable: bool,

    /// Leave out leaks by their stack: leak:TEXT, function:NAME or module:NAME [repeatable]
    #[arg(long = "suppress", value_name = "PATTERN")]
    pub patterns: Vec<String>,

    /// A file with a pattern on each line, such as LeakSanitizer's [repeatable]
    #[arg(long = "suppressions", value_name = "FILE")]
    pub pattern_files: Vec<PathBuf>,

    /// Also look here for debug files: a .build-id tree, or files of any name [repeatable]
    #[arg(long = "debug-dir", value_name = "DIR")]
    pub debug_folders: Vec<PathBuf>,
}

impl Choices {
    /// The least that a snapshot must hold.
    pub fn scope(&self) -> Scope {
        match (self.reachable, self.group) {
            (false, _) => Scope::Leaks,
            (true, true) => Scope::Stacks,
            (true, false) => Scope::Blocks,
        }
    }
}
