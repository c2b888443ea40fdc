//! `moat status`, and `moat config`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::support::{Finish, Outcome, Site};

const WAITER: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#ifdef OWN_MALLOC
static char pool[1 << 20], *next = pool;
void *malloc(size_t size) { return (next += (size | 15) + 1) - (size | 15) - 1; }
void free(void *block) {}
#endif
int main(void) { puts("ready"); fflush(stdout); return getchar() != EOF; }
"#;
const ARCHIVE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../build/libmoat.a");

fn site_with(flags: &[&str]) -> Site {
    let site = Site::new();
    site.write("waiter.c", WAITER, "644");
    site.tool("cc", &[&["waiter.c", "-s", "-o", "waiter"], flags].concat());
    site
}

struct Waiter(Child);

impl Drop for Waiter {
    /// This closes its input, which ends it.
    fn drop(&mut self) {
        self.0.wait().unwrap();
    }
}

fn started(command: &mut Command) -> Waiter {
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    Waiter(child)
}

fn moat(site: &Site, arguments: &[&str]) -> Outcome {
    let mut command = site.command(site.path("bin/moat"));
    command.args(arguments).outcome()
}

/// Also with the process's memory out of reach, where `blind_words` are all that can be said.
#[track_caller]
fn assert_status(site: &Site, child: &Waiter, status: i32, words: &str, blind_words: &str) {
    let pid = child.0.id().to_string();
    let outcome = moat(site, &["status", &pid]);
    assert!(outcome.stdout.contains(words), "{outcome:?}");
    assert_eq!(outcome.status, Some(status));

    let refuser = r#"
        #include <string.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int open64(const char *path, int flags) {
            return strstr(path, "/mem") ? -1 : syscall(SYS_openat, -100, path, flags);
        }"#;
    site.write("refuser.c", refuser, "644");
    site.tool("cc", &["-shared", "-fPIC", "refuser.c", "-o", "refuser.so"]);
    let mut blind = site.command(site.path("bin/moat"));
    blind.env("LD_PRELOAD", site.path("refuser.so"));
    let outcome = blind.args(["status", &pid]).outcome();
    assert!(outcome.stdout.contains(blind_words), "{outcome:?}");
    assert_eq!(outcome.status, Some(status));
}

#[test]
fn a_protected_process_shows_its_options_even_after_an_upgrade() {
    let site = site_with(&[]);
    let child = started(&mut site.run(&["-o", "check_libc=off", "--", "./waiter"]));
    let details = "libc calls are not checked\n  options: check_libc=off\n";
    assert_status(&site, &child, 0, details, "options: unknown");
    site.tool("rm", &["bin/libmoat.so"]);
    assert_status(&site, &child, 0, "replaced", "replaced");
}

#[test]
fn a_loaded_library_is_not_enough() {
    let site = site_with(&["-DOWN_MALLOC"]);
    let child = started(&mut site.run(&["--", "./waiter"]));
    let words = format!(
        "not protected: it takes malloc from {}",
        site.path("waiter")
    );
    assert_status(&site, &child, 1, &words, "a malloc of its own");

    let site = site_with(&[]);
    let child = started(&mut site.run(&["-o", "enabled=off", "--", "./waiter"]));
    assert_status(&site, &child, 1, "with enabled=off", "has opted out");
}

#[test]
fn each_way_of_missing_moat_has_its_reason() {
    for (flags, preload, words) in [
        (&[][..], "", "Moat is not loaded"),
        (&[], "/missing/libmoat.so", "the loader could not"),
        (&["-static"], "", "statically linked"),
    ] {
        let site = site_with(flags);
        let child = started(site.command(site.path("waiter")).env("LD_PRELOAD", preload));
        assert_status(&site, &child, 1, words, words);
    }
}

#[test]
fn the_static_library_is_found_in_a_stripped_program() {
    let site = site_with(&["-static", "-Wl,-u,malloc,--gc-sections", ARCHIVE]);
    let child = started(&mut site.command(site.path("waiter")));
    assert_status(&site, &child, 0, "calls are not checked", "is protected");
}

#[test]
fn the_worst_process_decides_the_status() {
    let site = site_with(&[]);
    let child = started(&mut site.run(&["--", "./waiter"]));
    let pid = child.0.id().to_string();
    let outcome = moat(&site, &["status", "--format", "json", &pid, "99999999"]);
    let parse = |line| serde_json::from_str::<serde_json::Value>(line).unwrap();
    let lines: Vec<_> = outcome.stdout.lines().map(parse).collect();
    assert_eq!(lines[0]["status"], "protected");
    assert_eq!(lines[1]["reason"], "there is no such process");
    assert_eq!(outcome.status, Some(3));
}

#[test]
fn config_checks_every_section_and_run_warns_of_an_opt_out() {
    let site = site_with(&[]);
    site.tool("ln", &["-s", "waiter", "link"]);
    let text = "zero=free\n[waiter]\nenabled=off\n[other]\ncanry=on\n";
    site.write("moat.conf", text, "644");
    let outcome = moat(&site, &["config", "--file", "moat.conf", "./link"]);
    assert_eq!(outcome.stdout, "zero=free\nenabled=off\n");
    assert!(outcome.stderr.starts_with("moat: moat.conf, line 5: "));
    assert_eq!(outcome.status, Some(1));

    let mut run = site.run(&["--", "./link"]);
    run.env("MOAT_CONFIG", "moat.conf").stdin(Stdio::null());
    assert_eq!(run.outcome().warned("opts out of Moat"), "ready\n");
}

#[test]
fn the_command_and_the_library_agree_on_a_scripts_names() {
    let site = Site::new();
    site.write("direct", "#!/bin/sh\nbin/moat status $$", "755");
    site.write("indirect", "#!/usr/bin/env sh\nbin/moat status $$", "755");
    let shell = std::fs::canonicalize("/bin/sh").unwrap();
    for (section, script, opts_out) in [
        (shell.to_str().unwrap(), "./direct", true),
        (&site.path("direct"), "./direct", true),
        ("indirect", "./indirect", false),
        ("sh", "./indirect", true),
    ] {
        site.write("moat.conf", format!("[{section}]\nenabled=off"), "644");
        let mut run = site.run(&["--", script]);
        let outcome = run.env("MOAT_CONFIG", "moat.conf").outcome();
        assert_eq!(outcome.stderr.contains("opts out"), opts_out, "{section}");
        assert_eq!(outcome.stdout.contains("opted out"), opts_out, "{section}");
    }
}
