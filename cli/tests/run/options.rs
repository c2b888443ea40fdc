//! Options on their way to the program.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::{Finish, Outcome, Site};

fn run(inherited: &str, flags: &[&str]) -> Outcome {
    let site = Site::new();
    let mut command = site.run(flags);
    command.args(["--", "printenv", "MOAT_OPTIONS"]);
    command.env("MOAT_OPTIONS", inherited).outcome()
}

#[test]
fn inherited_options_come_first_then_the_preset_then_each_flag() {
    let flags = [
        "-o",
        "zero=free",
        "--preset",
        "fast",
        "-o",
        "trim=off,poison=all",
    ];
    let expected = "zero=both,preset=fast,zero=free,trim=off,poison=all\n";
    assert_eq!(run("zero=both", &flags).quiet(), expected);
}

#[test]
fn the_last_preset_wins() {
    let flags = ["--preset", "fast", "--preset", "strict"];
    assert_eq!(run("", &flags).quiet(), "preset=strict\n");
}

#[test]
fn an_unknown_key_is_refused_with_the_nearest_one() {
    run("", &["-o", "cannary=off"]).refused(2, "'cannary'; did you mean 'canary'?");
}

#[test]
fn a_bad_value_is_refused_with_the_nearest_one() {
    run("", &["-o", "zero=fre"]).refused(2, "did you mean 'free'?");
    run("", &["-o", "zero"]).refused(2, "for zero");
}

#[test]
fn a_bad_preset_is_refused_with_the_nearest_one() {
    run("", &["--preset", "strct"]).refused(2, "did you mean 'strict'?");
    run("", &["--preset", "fast,zero=free"]).refused(2, "for preset");
}

#[test]
fn a_bad_inherited_option_is_refused_even_when_a_flag_overrides_it() {
    run("zero=fre", &["-o", "zero=off"]).refused(2, "MOAT_OPTIONS: bad value 'fre'");
}

#[test]
fn an_option_of_arbitrary_bytes_is_refused_in_one_line() {
    let site = Site::new();
    let key = b"\xff\n\x1b".repeat(5000);
    let mut command = site.run(&["-o"]);
    command.arg(OsStr::from_bytes(&key)).args(["--", "echo"]);
    command.outcome().refused(2, "unknown option");
}

#[test]
fn help_lists_keys_presets_and_examples_that_run() {
    let site = Site::new();
    let help = site.run(&["--help"]).outcome().quiet();
    assert!(help.contains("canary: on, off [default: on]") && help.contains("\n  strict: "));
    let examples: Vec<_> = help
        .lines()
        .filter_map(|line| line.strip_prefix("  moat run "))
        .collect();
    assert!(!examples.is_empty());
    for example in examples {
        let flags: Vec<_> = example
            .split(' ')
            .take_while(|word| *word != "--")
            .collect();
        assert_eq!(
            site.run(&flags).args(["--", "echo"]).outcome().quiet(),
            "\n"
        );
    }
}

#[test]
fn no_program_is_a_usage_error() {
    let outcome = Site::new().run(&["--"]).outcome();
    assert_eq!(outcome.status, Some(2));
    assert!(outcome.stderr.contains("Usage: moat run"), "{outcome:?}");
}
