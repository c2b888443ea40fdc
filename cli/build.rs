//! Compiles the library's option table and parser into the command, so that they exist once.

use std::fs;
use std::path::{Path, PathBuf};

fn main() {
    let runtime = Path::new("../runtime");
    let options = runtime.join("options");
    let os = runtime.join("os");
    // Whole folders, so that headers and new files count too.
    println!("cargo:rerun-if-changed={}", options.display());
    println!("cargo:rerun-if-changed={}", os.display());

    cc::Build::new()
        .files(c_sources(&options))
        .file(os.join("text.c"))
        .include(runtime)
        .flag("-std=gnu11")
        .define("_GNU_SOURCE", None)
        .compile("moat_options");
}

fn c_sources(folder: &Path) -> Vec<PathBuf> {
    let mut sources: Vec<PathBuf> = fs::read_dir(folder)
        .unwrap_or_else(|error| panic!("cannot list {}: {error}", folder.display()))
        .map(|entry| entry.expect("a readable folder entry").path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "c"))
        .collect();
    sources.sort();
    sources
}
