//! Why a program will run without Moat. When in doubt, this says nothing.

use std::fmt;
use std::path::{Path, PathBuf};

use super::elf::{Architecture, Elf, Linkage};
use super::executed::{follow, Executed};
use super::privilege::{self, Privilege};
use super::Format;

/// How the loaders of other C libraries begin their file names. glibc's has too many names to list.
const OTHER_LOADERS: [(&str, &str); 3] = [
    ("ld-musl-", "musl"),
    ("ld-uClibc", "uClibc"),
    ("ld64-uClibc", "uClibc"),
];

pub enum Obstacle {
    Static,
    Privileged(Privilege),
    OtherArchitecture {
        program: Architecture,
        library: Architecture,
    },
    OtherLibc(&'static str),
}

impl Obstacle {
    /// Whether the program's loader would complain about the library, or even refuse to start.
    pub fn rejects_library(&self) -> bool {
        matches!(self, Self::OtherArchitecture { .. } | Self::OtherLibc(_))
    }
}

pub struct Warning {
    program: PathBuf,
    /// The program itself, or the last of its interpreters.
    executable: PathBuf,
    pub obstacle: Obstacle,
}

/// Looks for an obstacle in the file that the kernel will load.
pub fn examine(program: &Path, library: Architecture) -> Option<Warning> {
    let Executed {
        executable, format, ..
    } = follow(program)?;
    let obstacle = match format {
        Format::Elf(elf) => {
            in_headers(&executable, &elf, library).or_else(|| in_privileges(&executable))
        }
        Format::Unreadable => in_privileges(&executable),
        _ => None,
    }?;
    Some(Warning {
        program: program.to_owned(),
        executable,
        obstacle,
    })
}

fn in_headers(executable: &Path, elf: &Elf, library: Architecture) -> Option<Obstacle> {
    let program = elf.architecture;
    if program != library {
        return Some(Obstacle::OtherArchitecture { program, library });
    }
    match &elf.linkage {
        Linkage::Dynamic { loader } => other_libc(loader),
        Linkage::SharedObject => other_libc(executable),
        // A loader that has no soname looks like a static-pie program.
        Linkage::Static => other_libc(executable).or(Some(Obstacle::Static)),
    }
}

fn other_libc(loader: &Path) -> Option<Obstacle> {
    let name = loader.file_name()?.to_string_lossy();
    let (_, libc) = OTHER_LOADERS
        .iter()
        .find(|(start, _)| name.starts_with(start))?;
    Some(Obstacle::OtherLibc(libc))
}

fn in_privileges(executable: &Path) -> Option<Obstacle> {
    privilege::of(executable).map(Obstacle::Privileged)
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "warning: {} is not protected: ",
            self.program.display()
        )?;
        if self.executable == self.program {
            write!(out, "it {}", self.obstacle)
        } else {
            let interpreter = self.executable.display();
            write!(out, "its interpreter {interpreter} {}", self.obstacle)
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Static => write!(out, "is statically linked"),
            Self::OtherArchitecture { program, library } => {
                write!(out, "is built for {program}, and Moat for {library}")
            }
            Self::OtherLibc(libc) => write!(out, "uses {libc}, and Moat needs glibc"),
            Self::Privileged(privilege) => {
                let fact = match privilege {
                    Privilege::Setuid => "is setuid",
                    Privilege::Setgid => "is setgid",
                    Privilege::Capabilities => "has file capabilities",
                    Privilege::Inherited => "inherits effective ids that are not its real ones",
                };
                write!(out, "{fact}, so the loader ignores LD_PRELOAD")
            }
        }
    }
}
