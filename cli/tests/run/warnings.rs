//! Programs that cannot take the library run after one warning, and others get none.

use std::fs;

use crate::support::{Finish, Site, LOADER};

#[test]
fn a_static_program_runs_after_a_warning_and_can_pass_moat_to_its_children() {
    let site = Site::new();
    for flags in [&["-static"][..], &["-static-pie", "-fPIE"]] {
        site.probe("probe", flags);
        let outcome = site.run(&["--", "./probe", "preload"]).outcome();
        let preload = outcome.warned("./probe is not protected: it is statically linked");
        assert_eq!(preload, site.library());
    }
}

#[test]
fn dynamic_programs_get_no_warning() {
    let site = Site::new();
    for flags in [&["-pie", "-fPIE"][..], &["-no-pie"], &["-s"]] {
        site.probe("probe", flags);
        assert_eq!(
            site.run(&["--", "./probe"]).outcome().quiet(),
            site.library()
        );
    }
}

#[test]
fn the_dynamic_loader_itself_gets_no_warning() {
    let site = Site::new();
    site.probe("probe", &[]);
    let outcome = site.run(&["--", LOADER, "./probe"]).outcome();
    assert_eq!(outcome.quiet(), site.library());
}

#[test]
fn a_script_is_judged_by_its_last_interpreter() {
    let site = Site::new();
    site.probe("dynamic", &[]);
    site.probe("static", &["-static"]);
    site.write("outer", "#!./inner\n", "755");
    let mut command = site.run(&["--", "./outer"]);
    command.env("PATH", ".");
    for start in ["#! ./", "#!/usr/bin/env "] {
        site.write("inner", format!("{start}dynamic\n"), "755");
        assert_eq!(command.outcome().quiet(), site.library());
        site.write("inner", format!("{start}static\n"), "755");
        let words = "./outer is not protected: its interpreter ./static is statically linked";
        assert_eq!(command.outcome().warned(words), "built in");
    }
}

#[test]
fn a_musl_program_runs_after_a_warning_without_the_library_that_would_stop_it() {
    let site = Site::new();
    // glibc's loader under musl's name, so that the program runs on any machine.
    site.tool("ln", &["-s", LOADER, "ld-musl-test.so.1"]);
    site.probe("probe", &["-Wl,--dynamic-linker=./ld-musl-test.so.1"]);
    for start in [&[][..], &["./ld-musl-test.so.1"], &["bin/moat", "run"]] {
        let mut command = site.run(start);
        command.args(["./probe", "preload"]);
        assert_eq!(command.outcome().warned("it uses musl"), "unset");
        command.env("LD_PRELOAD", "libm.so.6");
        assert_eq!(command.outcome().warned("it uses musl"), "libm.so.6");
    }
}

#[test]
fn a_program_for_another_machine_is_tried_after_a_warning() {
    const MACHINE_OFFSET: usize = 18;
    const NO_SUCH_MACHINE: u16 = 4242;
    let site = Site::new();
    let mut image = fs::read("/bin/true").unwrap();
    image[MACHINE_OFFSET..][..2].copy_from_slice(&NO_SUCH_MACHINE.to_ne_bytes());
    site.write("foreign", image, "755");
    let outcome = site.run(&["--", "./foreign"]).outcome();
    let lines: Vec<_> = outcome.stderr.lines().collect();
    assert!(
        lines[0].contains("is built for 64-bit ELF machine 4242"),
        "{outcome:?}"
    );
    assert_eq!(lines[1..], ["moat: ./foreign: Exec format error"]);
    assert_eq!(outcome.status, Some(126));
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_32_bit_program_gets_a_warning_even_for_the_same_machine() {
    let site = Site::new();
    site.write("empty.c", "void _start(void) { __builtin_trap(); }", "644");
    for (flag, name) in [("-m32", "32-bit x86,"), ("-mx32", "32-bit x86-64,")] {
        site.tool(
            "cc",
            &[flag, "-nostdlib", "-static", "empty.c", "-o", "small"],
        );
        let outcome = site.run(&["--", "./small"]).outcome();
        let words = format!("moat: warning: ./small is not protected: it is built for {name}");
        assert!(outcome.stderr.starts_with(&words), "{outcome:?}");
    }
}
