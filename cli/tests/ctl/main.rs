//! `moat ctl`, tried as an operator would, on an idle daemon. tests/inspect has the runtime's side.

mod actions;
mod reaching;
mod statistics;
#[allow(dead_code)] // Some of it serves only the tests of `moat run`.
#[path = "../run/support.rs"]
mod support;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use support::{Finish, Outcome, Site};

const SUBJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/ctl/subject.c");
const HEADERS: &str = concat!("-I", env!("CARGO_MANIFEST_DIR"), "/../include");

struct Daemon {
    site: Site,
    child: Child,
    /// Of the process that took the last order.
    pid: String,
}

impl Daemon {
    fn start(options: &str) -> Self {
        Self::start_behind(&[], options)
    }

    fn start_behind(launcher: &[&str], options: &str) -> Self {
        let site = Site::new();
        let flags = [
            "-g",
            "-fno-builtin",
            "-w",
            "-o",
            "subject",
            "-Lbin",
            "-lmoat",
        ];
        site.tool("cc", &[&[SUBJECT, HEADERS], &flags[..]].concat());
        site.tool("chmod", &["755", "subject"]);
        let mut command = site.run(&["-o", options, "--"]);
        command.args(launcher).arg("./subject");
        command.env("LD_LIBRARY_PATH", site.path("bin"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(File::create(site.path("stderr")).unwrap());
        let (child, pid) = (command.spawn().unwrap(), String::new());
        let mut daemon = Self { site, child, pid };
        daemon.listen();
        daemon
    }

    fn listen(&mut self) {
        let mut lines = BufReader::new(self.child.stdout.as_mut().unwrap()).lines();
        self.pid = lines.next().expect("the daemon lives").unwrap();
    }

    /// subject.c has the orders.
    fn order(&mut self, order: u8) {
        let input = self.child.stdin.as_mut().unwrap();
        input.write_all(&[order]).unwrap();
        self.listen();
    }

    fn moat(&self, arguments: &[&str]) -> Command {
        let mut command = self.site.command(self.site.path("bin/moat"));
        command.args(arguments);
        command
    }

    fn ctl(&self, arguments: &[&str]) -> Outcome {
        self.moat(&["ctl", &self.pid]).args(arguments).outcome()
    }

    #[track_caller]
    fn statistics(&self) -> Value {
        serde_json::from_str(&self.ctl(&["stats", "--format", "json"]).quiet()).unwrap()
    }

    fn stderr(&self) -> String {
        fs::read_to_string(self.site.path("stderr")).unwrap()
    }
}

impl Drop for Daemon {
    /// A worker ends with its input.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
