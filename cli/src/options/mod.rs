//! Moat's options. Their table and parser are the library's own C code, reached through `table`.

mod arguments;
pub mod config;
mod help;
#[cfg(test)]
mod page;
pub mod table;

pub use arguments::OptionArguments;
pub use config::Config;
pub use help::help;
pub use table::check;

/// The environment variable from which the library reads its options.
pub const VARIABLE: &str = "MOAT_OPTIONS";

pub fn preset_names() -> impl Iterator<Item = &'static str> {
    table::presets().map(|preset| preset.name.as_str())
}
