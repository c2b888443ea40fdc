//! Which file the kernel ends up running for a program, through its interpreters.

use std::env;
use std::path::{Path, PathBuf};

use super::{search, Format, SHELL};

/// A script's interpreter may be a script. The kernel gives up before this many files.
const LONGEST_CHAIN: usize = 8;

pub struct Executed {
    /// The path of the last `exec`: the program's, or that of the command that `env` finds.
    started_as: PathBuf,
    /// The program itself, or the last of its interpreters.
    pub executable: PathBuf,
    pub format: Format,
}

pub fn follow(program: &Path) -> Option<Executed> {
    let (mut started_as, mut executable) = (program.to_owned(), program.to_owned());
    for _ in 0..LONGEST_CHAIN {
        match Format::of(&executable) {
            Format::Script(shebang) => match shebang.command_of_env() {
                Some(command) => {
                    executable = search::find(command).ok()?;
                    started_as.clone_from(&executable);
                }
                None => executable = shebang.interpreter,
            },
            Format::Text => (started_as, executable) = (SHELL.into(), SHELL.into()),
            format => {
                return Some(Executed {
                    started_as,
                    executable,
                    format,
                })
            }
        }
    }
    None
}

/// The two paths by which the config file knows a program, as runtime/shim/first_options.c has them.
pub fn names(program: &Path) -> [Option<PathBuf>; 2] {
    let absolute = |path: &Path| Some(env::current_dir().ok()?.join(path).components().collect());
    match follow(program) {
        Some(found) => [
            absolute(&found.started_as),
            found.executable.canonicalize().ok(),
        ],
        None => [absolute(program), None],
    }
}
