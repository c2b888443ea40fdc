//! Finding libmoat.so, and its place in `LD_PRELOAD`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Environment;
use crate::message::{reason, Failure, Status};
use crate::program::{Architecture, Elf};

const NAME: &str = "libmoat.so";
const PRELOAD: &str = "LD_PRELOAD";
/// The loader splits `LD_PRELOAD` at these, and has no way to escape them.
const SEPARATORS: [u8; 2] = [b' ', b':'];
/// The loader expands these after a `$`, with or without braces.
const LOADER_TOKENS: [&str; 3] = ["ORIGIN", "LIB", "PLATFORM"];

pub struct Library {
    path: PathBuf,
    architecture: Architecture,
}

impl Library {
    pub fn find() -> Result<Self, Failure> {
        Self::open(Self::locate()?)
    }

    pub fn locate() -> Result<PathBuf, Failure> {
        // The kernel gives this path with its symbolic links resolved.
        let command = env::current_exe()
            .map_err(|error| unusable(format!("cannot read /proc/self/exe: {}", reason(&error))))?;
        let folders = folders_near(&command);
        let mut candidates = folders.iter().map(|folder| folder.join(NAME));
        match candidates.find(|path| path.is_file()) {
            Some(path) => Ok(path),
            None => {
                let folders: Vec<_> = folders.iter().map(|path| path.to_string_lossy()).collect();
                Err(unusable(format!(
                    "cannot find {NAME} in {}",
                    folders.join(", ")
                )))
            }
        }
    }

    /// Given a library that it cannot load, the loader would go on without it.
    pub fn open(path: PathBuf) -> Result<Self, Failure> {
        let refuse = |why: &str| unusable(format!("cannot preload {}: {why}", path.display()));
        if !fits_in_preload(&path) {
            return Err(refuse(
                "LD_PRELOAD cannot hold a path with a space, a colon, $ORIGIN, $LIB or $PLATFORM; \
                 install it in another folder",
            ));
        }
        let file = File::open(&path).map_err(|error| refuse(&reason(&error)))?;
        let elf = Elf::read(file).ok_or_else(|| refuse("it is not a valid ELF file"))?;
        let architecture = elf.architecture;
        Ok(Self { path, architecture })
    }

    /// Another installation's copy counts too: a process has room for one Moat.
    pub fn is_named(path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let version = name.strip_prefix(NAME);
        version.is_some_and(|version| version.is_empty() || version.starts_with('.'))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn architecture(&self) -> Architecture {
        self.architecture
    }

    /// Puts the library first, where its `malloc` wins.
    pub fn preload(&self, environment: &mut Environment) {
        let mut libraries = vec![self.path.clone().into_os_string()];
        libraries.extend(others(environment));
        environment.set(PRELOAD, &libraries.join(OsStr::new(":")));
    }

    /// Takes out the library that an outer `moat run` may have put in.
    pub fn withhold(environment: &mut Environment) {
        match others(environment).as_slice() {
            [] => environment.remove(PRELOAD),
            others => environment.set(PRELOAD, &others.join(OsStr::new(":"))),
        }
    }
}

/// What `LD_PRELOAD` holds besides Moat.
fn others(environment: &Environment) -> Vec<OsString> {
    let list = environment.get(PRELOAD).unwrap_or_default().as_bytes();
    list.split(|byte| SEPARATORS.contains(byte))
        .map(OsStr::from_bytes)
        .filter(|entry| !entry.is_empty() && !Library::is_named(Path::new(entry)))
        .map(OsStr::to_owned)
        .collect()
}

fn folders_near(command: &Path) -> [PathBuf; 4] {
    let beside = command.parent().unwrap_or(command);
    let prefix = beside.parent().unwrap_or(beside);
    [
        beside.to_owned(),
        prefix.join("lib"),
        prefix.join("lib64"),
        prefix.join(format!("lib/{}-linux-gnu", env::consts::ARCH)),
    ]
}

fn fits_in_preload(path: &Path) -> bool {
    let text = path.to_string_lossy();
    let is_token = |after_dollar: &str| {
        let rest = after_dollar.strip_prefix('{').unwrap_or(after_dollar);
        let mut words = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words
            .next()
            .is_some_and(|word| LOADER_TOKENS.contains(&word))
    };
    !text.bytes().any(|byte| SEPARATORS.contains(&byte)) && !text.split('$').skip(1).any(is_token)
}

fn unusable(message: String) -> Failure {
    Failure::new(Status::BadInstallation, message)
}
