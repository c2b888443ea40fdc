//! Where to look for installed allocators.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};

/// Where distributions keep libraries, then where they keep Clang's, the latest version first.
pub fn usual() -> Vec<PathBuf> {
    let multiarch = format!("/usr/lib/{ARCH}-linux-gnu");
    let plain = [
        "/usr/local/lib64",
        "/usr/local/lib",
        &multiarch,
        "/usr/lib64",
        "/usr/lib",
    ];
    let mut folders: Vec<PathBuf> = plain.iter().map(PathBuf::from).collect();
    let debian = children(Path::new("/usr/lib"), "llvm")
        .into_iter()
        .map(|llvm| llvm.join("lib"));
    let roots: Vec<PathBuf> = debian.chain(folders.clone()).collect();
    for version in roots
        .iter()
        .flat_map(|root| children(&root.join("clang"), ""))
    {
        folders.push(version.join("lib/linux"));
        folders.extend(children(&version.join("lib"), ARCH));
    }
    folders
}

fn children(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<String> = names.filter(|name| name.starts_with(prefix)).collect();
    names.sort_by(|left, right| (right.len(), right).cmp(&(left.len(), left)));
    names.iter().map(|name| folder.join(name)).collect()
}
