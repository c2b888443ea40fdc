//! `moat sandbox bind`, tried as a user would: on small libraries, with the real compilers.

mod calls;
mod cmake;
mod input;
mod layouts;
#[allow(dead_code)] // Some of it serves only the tests of `moat run`.
#[path = "../run/support.rs"]
mod support;

use std::process::Command;
use std::{env, fs};

use support::{Finish, Outcome, Site};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

impl Site {
    /// With tiny/tiny.h and tiny/tiny.c, which have `int one(void)`.
    fn with_tiny() -> Self {
        let site = Self::new();
        site.put("tiny/tiny.h", "int one(void);\n");
        site.put("tiny/tiny.c", "int one(void) { return 1; }\n");
        site
    }

    fn put(&self, name: &str, text: &str) {
        self.write(name, text, "644");
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The arguments are separated by spaces.
    fn bind(&self, arguments: &str) -> Command {
        let mut command = self.command(self.path("bin/moat"));
        if env::var_os("MOAT_WASM2C").is_none() {
            command.env("MOAT_WASM2C", format!("{ROOT}/build/wabt/bin/wasm2c"));
        }
        command
            .args(["sandbox", "bind", "--out", "out"])
            .args(arguments.split(' '));
        command
    }

    fn compile(&self, compiler: &str, arguments: &[&str]) -> Outcome {
        let mut command = self.command(compiler);
        command.args(["-std=c++17", "-Wall", "-Wextra", "-Werror", "-Iout"]);
        command
            .arg(format!("-I{ROOT}/include"))
            .args(arguments)
            .outcome()
    }
}

impl Outcome {
    /// The messages of a run that succeeded.
    #[track_caller]
    fn succeeded(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stderr
    }

    /// For a failure that comes with a compiler's own lines.
    #[track_caller]
    fn failed_with(self, phrases: &[&str]) {
        assert_eq!(self.status, Some(1), "{}", self.stderr);
        for phrase in phrases {
            assert!(
                self.stderr.contains(phrase),
                "no '{phrase}' in:\n{}",
                self.stderr
            );
        }
    }
}

/// The newer of those that `make test` and `make sandbox` build.
fn host_library() -> String {
    let paths = ["build/test", "build"].map(|folder| format!("{ROOT}/{folder}/libmoat_sandbox.a"));
    let dated = |path| Some((fs::metadata(&path).ok()?.modified().ok()?, path));
    let newest = paths.into_iter().filter_map(dated).max();
    newest
        .expect("libmoat_sandbox.a is missing: run make sandbox first")
        .1
}
