//! The program gets the process exactly as moat got it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::{io, mem, ptr};

use crate::support::{Finish, Site};

/// `change` runs between `fork` and `exec`, and may only make system calls.
fn before_exec(command: &mut Command, change: impl Fn() + Send + Sync + 'static) {
    let step = move || {
        change();
        io::Result::Ok(())
    };
    // SAFETY: see above.
    unsafe { command.pre_exec(step) };
}

#[test]
fn the_program_keeps_the_process_id() {
    let site = Site::new();
    let mut command = site.run(&["--", "sh", "-c", "printf $$"]);
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    let id = child.id().to_string();
    assert_eq!(child.wait_with_output().unwrap().stdout, id.as_bytes());
}

#[test]
fn the_exit_status_and_a_fatal_signal_are_the_programs_own() {
    let site = Site::new();
    let status = |script| site.run(&["--", "sh", "-c", script]).status().unwrap();
    assert_eq!(status("exit 42").code(), Some(42));
    assert_eq!(status("kill -TERM $$").signal(), Some(libc::SIGTERM));
}

#[test]
fn arguments_arrive_unchanged_with_or_without_the_double_dash() {
    let site = Site::new();
    site.probe("probe", &[]);
    for start in [&["--", "probe"][..], &["probe"]] {
        let mut command = site.run(start);
        command.args(["arguments", "", "a b", "--", "-o", "--help"]);
        let output = command.env("PATH", site.path("")).outcome().quiet();
        assert_eq!(output, "[probe][arguments][][a b][--][-o][--help]");
    }
}

#[test]
fn bytes_that_are_not_utf8_survive_in_arguments_and_the_environment() {
    let site = Site::new();
    let odd = OsStr::from_bytes(b"caf\xe9\xff");
    let output = site
        .run(&["--", "printenv"])
        .arg(odd)
        .env(odd, odd)
        .output();
    assert_eq!(output.unwrap().stdout, b"caf\xe9\xff\n");
}

#[test]
fn the_environment_keeps_its_order_and_gains_only_the_preload() {
    let site = Site::new();
    let mut command = site.command("env");
    command.args(["-i", "Z=1", "A=2", "bin/moat", "run", "--", "env"]);
    let expected = format!("Z=1\nA=2\nLD_PRELOAD={}\n", site.library());
    assert_eq!(command.outcome().quiet(), expected);
}

#[test]
fn signal_dispositions_and_the_mask_are_inherited() {
    let site = Site::new();
    let grep = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"];
    let mut seen = Vec::new();
    for sigpipe in [libc::SIG_DFL, libc::SIG_IGN] {
        let signals = |command: &mut Command| {
            // SAFETY: plain system calls on a set that lives on this stack.
            before_exec(command, move || unsafe {
                let mut blocked = mem::zeroed();
                libc::sigaddset(&mut blocked, libc::SIGUSR1);
                libc::sigprocmask(libc::SIG_BLOCK, &blocked, ptr::null_mut());
                libc::signal(libc::SIGHUP, libc::SIG_IGN);
                libc::signal(libc::SIGPIPE, sigpipe);
            });
            command.outcome().quiet()
        };
        let direct = signals(site.command(grep[0]).args(&grep[1..]));
        assert_eq!(signals(site.run(&["--"]).args(grep)), direct);
        seen.push(direct);
    }
    assert_ne!(seen[0], seen[1]);
}

#[test]
fn closed_standard_descriptors_stay_closed_even_across_a_warning() {
    let site = Site::new();
    site.probe("dynamic", &[]);
    site.probe("static", &["-static"]);
    for program in ["./dynamic", "./static"] {
        for closed in 0..8 {
            let mut command = site.run(&["--", program, "closed"]);
            before_exec(&mut command, move || {
                for descriptor in (0..3).filter(|descriptor| closed & (1 << descriptor) != 0) {
                    // SAFETY: nothing in the child uses the descriptor again.
                    unsafe { libc::close(descriptor) };
                }
            });
            assert_eq!(command.outcome().status, Some(64 + closed), "{program}");
        }
    }
}

#[test]
fn a_warning_into_a_broken_pipe_neither_stops_the_program_nor_disarms_sigpipe() {
    let site = Site::new();
    site.probe("static", &["-static"]);
    let status_with_broken = |descriptors: &'static [i32]| {
        let mut command = site.run(&["--", "./static"]);
        // SAFETY: plain system calls on descriptors that the child owns.
        before_exec(&mut command, move || unsafe {
            let mut ends = [0; 2];
            libc::pipe(ends.as_mut_ptr());
            libc::close(ends[0]);
            for &descriptor in descriptors {
                libc::dup2(ends[1], descriptor);
            }
        });
        command.output().unwrap().status
    };
    assert_eq!(status_with_broken(&[2]).code(), Some(0));
    assert_eq!(status_with_broken(&[1, 2]).signal(), Some(libc::SIGPIPE));
}
