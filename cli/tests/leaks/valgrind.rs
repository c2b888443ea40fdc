//! Moat and Valgrind must find the same leaks. docs/leaks.md has the method.

use serde_json::Value;

use crate::objects;
use crate::support::{Finish, Site};

/// Each is bytes and blocks.
#[derive(Debug, Default, PartialEq)]
struct Lost {
    definitely: [u64; 2],
    indirectly: [u64; 2],
}

/// Valgrind calls one block of each cycle definitely lost, and the others indirectly.
fn by_moat(site: &Site, command: &[&str]) -> Lost {
    let mut moat = site.moat("leaks --format json --output listing --no-children --");
    let outcome = moat.args(command).outcome();
    assert!(outcome.stderr.contains("Still reachable"), "{outcome:?}");
    let mut lost = Lost::default();
    for leak in objects(&site.read("listing")) {
        let sums = match leak["block"] == leak["holder"] {
            true => &mut lost.definitely,
            false => &mut lost.indirectly,
        };
        let size = leak.get("block_size").and_then(Value::as_u64).unwrap();
        *sums = [sums[0] + size, sums[1] + 1];
    }
    lost
}

fn by_valgrind(site: &Site, command: &[&str]) -> Lost {
    let flags = [
        "--leak-check=full",
        "--read-inline-info=no",
        "--log-file=log",
    ];
    site.command("valgrind").args(flags).args(command).outcome();
    let log = site.read("log").replace(',', "");
    if log.contains("no leaks are possible") {
        return Lost::default();
    }
    let sums = |label| {
        let (_, rest) = log.split_once(label).unwrap_or_else(|| panic!("{log}"));
        let mut numbers = rest.split(' ').flat_map(str::parse);
        [(); 2].map(|()| numbers.next().unwrap())
    };
    Lost {
        definitely: sums("definitely lost: "),
        indirectly: sums("indirectly lost: "),
    }
}

/// Returns how many blocks are definitely lost.
#[track_caller]
fn compare(site: &Site, command: &[&str]) -> u64 {
    let lost = by_moat(site, command);
    assert_eq!(lost, by_valgrind(site, command), "{command:?}");
    lost.definitely[1]
}

#[test]
fn the_c_cases_agree() {
    let site = Site::new();
    site.compile("cc", "cases.c", "cases", "-O2");
    for (case, blocks) in [
        ("calls", 8),
        ("shapes", 2),
        ("threads", 3),
        ("reuse", 100),
        ("clean", 0),
    ] {
        assert_eq!(compare(&site, &["./cases", case]), blocks, "{case}");
    }
}

#[test]
fn the_cpp_cases_agree() {
    let site = Site::new();
    for level in ["-O0", "-O2"] {
        site.compile("c++", "cases.cpp", "cases", level);
        assert_eq!(compare(&site, &["./cases"]), 5, "{level}");
    }
}

/// Valgrind's scan is conservative too, and its heap lies at addresses that fit 32 bits. So in a
/// program whose data we do not control, a stray number can hide a leak from it. Such a block, and
/// all that it holds, is then missing from its totals alone.
#[track_caller]
fn compare_real(site: &Site, command: &[&str]) -> u64 {
    let (moat, valgrind) = (by_moat(site, command), by_valgrind(site, command));
    let overlooked_one = moat.definitely[1] == valgrind.definitely[1] + 1
        && moat.definitely[0] > valgrind.definitely[0]
        && moat.indirectly >= valgrind.indirectly;
    assert!(
        moat == valgrind || overlooked_one,
        "{command:?}: Moat has {moat:?}, and Valgrind:\n{}",
        site.read("log")
    );
    valgrind.definitely[1]
}

/// Whether they leak depends on their versions, so only the agreement is required of each.
#[test]
fn real_programs_agree() {
    let site = Site::new();
    site.write("input.s", ".text\n.globl one\none: nop\n", "644");
    let blocks = [
        compare_real(&site, &["perl", "-e", "my %h; $h{$_} = [$_] for 1..1000"]),
        compare_real(&site, &["as", "input.s", "-o", "input.o"]),
        compare_real(&site, &["ld", "-r", "input.o", "-o", "output.o"]),
        compare_real(&site, &["sort", "input.s"]),
    ];
    assert_ne!(blocks, [0; 4]);
}
