//! A private installation of Moat for each test.
//!
//! Child processes write every executable. If this process did, another test's `fork` could
//! inherit the open descriptor and make running the file fail with ETXTBSY.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

const LIBRARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../build/libmoat.so");
const PROBE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run/probe.c");

/// The dynamic loader of the machine's own programs.
#[cfg(target_arch = "x86_64")]
pub const LOADER: &str = "/lib64/ld-linux-x86-64.so.2";
#[cfg(target_arch = "aarch64")]
pub const LOADER: &str = "/lib/ld-linux-aarch64.so.1";

pub struct Site {
    root: PathBuf,
    _removed_on_drop: TempDir,
}

impl Site {
    /// With `bin/moat` and `bin/libmoat.so`.
    pub fn new() -> Self {
        Self::with("bin/moat", "bin/libmoat.so")
    }

    pub fn with(command: &str, library: &str) -> Self {
        assert!(
            Path::new(LIBRARY).exists(),
            "{LIBRARY} is missing: run make first"
        );
        let folder = TempDir::new().unwrap();
        fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
        let site = Self {
            root: folder.path().canonicalize().unwrap(),
            _removed_on_drop: folder,
        };
        site.install(env!("CARGO_BIN_EXE_moat"), command, "755");
        site.install(LIBRARY, library, "644");
        site
    }

    pub fn path(&self, name: &str) -> String {
        self.root.join(name).to_str().unwrap().to_owned()
    }

    pub fn library(&self) -> String {
        self.path("bin/libmoat.so")
    }

    pub fn install(&self, source: &str, name: &str, mode: &str) {
        self.tool("install", &["-D", "-m", mode, "--", source, name]);
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>, mode: &str) {
        fs::write(self.path("draft"), content).unwrap();
        self.install("draft", name, mode);
    }

    /// Compiles probe.c.
    pub fn probe(&self, name: &str, flags: &[&str]) {
        self.tool("cc", &[&[PROBE, "-o", name, "-ldl"], flags].concat());
        self.tool("chmod", &["755", name]);
    }

    pub fn tool(&self, program: &str, arguments: &[&str]) {
        let outcome = self.command(program).args(arguments).outcome();
        assert_eq!(outcome.status, Some(0), "{program}: {outcome:?}");
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root);
        command.env_remove("LD_PRELOAD").env_remove("MOAT_OPTIONS");
        command.env("MOAT_CONFIG", "");
        command
    }

    /// `moat run`, then `arguments`.
    pub fn run(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(self.path("bin/moat"));
        command.arg("run").args(arguments);
        command
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// The output of a run that succeeded with nothing on stderr.
    #[track_caller]
    pub fn quiet(self) -> String {
        assert!(self.status == Some(0) && self.stderr.is_empty(), "{self:?}");
        self.stdout
    }

    /// The output of a run that succeeded after a one-line warning that holds `words`.
    #[track_caller]
    pub fn warned(self, words: &str) -> String {
        assert!(self.status == Some(0) && self.says(words), "{self:?}");
        assert!(self.stderr.starts_with("moat: warning: "), "{self:?}");
        self.stdout
    }

    /// Nothing ran, and one line that holds `words` says why.
    #[track_caller]
    pub fn refused(self, status: i32, words: &str) {
        assert!(self.status == Some(status) && self.says(words), "{self:?}");
        assert_eq!(self.stdout, "");
    }

    fn says(&self, words: &str) -> bool {
        let line = &self.stderr;
        line.starts_with("moat: ") && line.lines().count() == 1 && line.contains(words)
    }
}

pub trait Finish {
    fn outcome(&mut self) -> Outcome;
}

impl Finish for Command {
    #[track_caller]
    fn outcome(&mut self) -> Outcome {
        let Output {
            status,
            stdout,
            stderr,
        } = match self.output() {
            Ok(output) => output,
            Err(error) => panic!("cannot start {self:?}: {error}"),
        };
        Outcome {
            status: status.code(),
            stdout: String::from_utf8_lossy(&stdout).into_owned(),
            stderr: String::from_utf8_lossy(&stderr).into_owned(),
        }
    }
}
