//! Races between allocators.
//!
//! `suite` and `allocators` say what to race. `race` orders the runs, and `trial` makes each.
//! Their `results` are all that is saved: `summary`, `change` and `pages` work from those alone.

pub mod allocators;
mod bindings;
mod change;
mod figures;
mod files;
mod folders;
mod lane;
mod load;
mod machine;
mod output;
pub mod pages;
mod process;
mod race;
mod results;
mod row;
pub mod saved;
mod settings;
mod statistics;
pub mod suite;
mod summary;
mod transcript;
mod trial;
mod values;
pub mod workloads;

pub use change::Change;
pub use output::Output;
pub use race::{Race, Rules};
pub use results::Results;
pub use summary::Summary;
pub use values::{Runs, Seconds};

const MOST_ALLOCATORS: usize = 64;
const MOST_WORKLOADS: usize = 1000;

/// Makes a few random edits, for the tests of the parsers.
#[cfg(test)]
fn mutate(text: &str, random: &mut fastrand::Rng) -> String {
    const PIECES: [&str; 14] = [
        "",
        "0",
        "9",
        "-",
        "e300",
        "e-300",
        "99999999999",
        "\"",
        "[",
        "]",
        "{",
        "\n",
        " ",
        "é",
    ];
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..bytes.len());
        let end = bytes.len().min(start + random.usize(..3));
        bytes.splice(start..end, PIECES[random.usize(..PIECES.len())].bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
