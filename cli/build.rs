//! Compiles the library's option table and parser into the command, so that they exist once, and
//! embeds the sources that `moat sandbox bind` compiles with a library.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    compile_options();
    embed_guest();
}

fn compile_options() {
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

/// Writes an array of each file's path in the repository and its text.
fn embed_guest() {
    let root = Path::new("..").canonicalize().expect("the repository");
    let mut entries = String::new();
    for part in ["sandbox/guest", "include/moat/sandbox/modules.h"] {
        println!("cargo:rerun-if-changed=../{part}");
        for file in files_under(&root.join(part)) {
            let name = file.strip_prefix(&root).expect("a path in the repository");
            entries += &format!("({name:?}, include_str!({file:?})),\n");
        }
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo's OUT_DIR"));
    fs::write(out.join("guest.rs"), format!("&[{entries}]")).expect("a writable OUT_DIR");
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    list(path)
        .iter()
        .flat_map(|entry| files_under(entry))
        .collect()
}

fn c_sources(folder: &Path) -> Vec<PathBuf> {
    let mut sources = list(folder);
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    sources
}

fn list(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> = fs::read_dir(folder)
        .unwrap_or_else(|error| panic!("cannot list {}: {error}", folder.display()))
        .map(|entry| entry.expect("a readable folder entry").path())
        .collect();
    entries.sort();
    entries
}
