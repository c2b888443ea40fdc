//! Leaving leaks out.

use serde_json::json;

use crate::support::Site;
use crate::{assert_has, column, LEAKED};

#[test]
fn a_leaksanitizer_file_works_and_each_pattern_has_its_count() {
    let site = Site::with_cases();
    let patterns = "# Known.\n\n  leak:^cha*n$\r\nleak:unheard_of\nleak:ring\n";
    site.write("known", patterns, "644");
    let outcome = site.leaks("--suppressions known -- ./cases shapes");
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    assert_has(
        &outcome.stderr,
        "Suppressed by leak:^cha*n$: 306 bytes in 3 blocks.\n\
         Suppressed by leak:unheard_of: nothing.\n\
         Suppressed by leak:ring: 804 bytes in 4 blocks.\n",
    );
}

#[test]
fn the_patterns_of_the_suppress_option_work() {
    let site = Site::with_cases();
    let (leaks, outcome) = site.listed("--suppress function:r?ng;function:cha -- ./cases shapes");
    assert_eq!(outcome.status, LEAKED);
    assert_eq!(column(&leaks, "block_size"), json!([103, 102, 101]));
    let by_module = site.leaks("--suppress module:cas* -- ./cases shapes");
    assert_eq!(by_module.status, Some(0));
}

#[test]
fn a_pattern_sees_the_frames_of_libc_and_the_allocating_function() {
    let patterns = "--suppress leak:realpath;function:calloc";
    let (leaks, outcome) = Site::with_cases().listed(&format!("{patterns} -- ./cases calls"));
    assert_has(&outcome.stderr, "leak:realpath: 2 bytes in 1 block.");
    assert_has(&outcome.stderr, "function:calloc: 40 bytes in 1 block.");
    assert_eq!(leaks.len(), 6);
}

#[test]
fn a_bad_line_is_named() {
    let site = Site::new();
    site.write("known", "leak:one\nrace:two\n", "644");
    let outcome = site.leaks("--suppressions known -- echo ran");
    outcome.refused(2, "known:2: 'race:two' is not");
    let endless = site.leaks("--suppressions /dev/zero -- echo ran");
    endless.refused(2, "at most 1 MiB");
}
