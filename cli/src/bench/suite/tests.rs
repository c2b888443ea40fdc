use super::*;

const SAMPLE: &str = r#"version = 1
[[allocator]]
name = "mine"
library = "lib/mine.so"
[[allocator]]
name = "bare"
options = "poison=0"
[[workload]]
name = "sort"
group = "programs"
command = ["sort", "{suite}/words"]
env = { HOME = "{suite}" }
stdin = "input"
runs = 3
timeout = 2
"#;

fn parse(text: &str) -> Result<Suite, String> {
    Source {
        file: "s.toml",
        folder: "/suite",
        text,
    }
    .parse()
}

#[test]
fn paths_are_relative_to_the_suite() {
    let suite = parse(SAMPLE).unwrap();
    assert_eq!(
        suite.allocators[0].row.library.as_deref(),
        Some("/suite/lib/mine.so")
    );
    let workload = &suite.workloads[0];
    assert_eq!(workload.command, ["sort", "/suite/words"]);
    assert_eq!(workload.env["HOME"], "/suite");
    assert_eq!(workload.stdin.as_deref(), Some(Path::new("/suite/input")));
    assert_eq!(workload.timeout, Some(Duration::from_secs(2)));
    assert!(workload.compare_output);
}

#[test]
fn each_mistake_is_named_with_its_line() {
    let mistakes = [
        ("version = 1", "version = 2\nnew = 1", 1, "reads version 1"),
        ("version = 1", "", 1, "version = 1"),
        ("\"mine\"", "\"glibc\"", 3, "reserved"),
        ("\"bare\"", "\"mine\"", 6, "used twice"),
        ("options = \"poison=0\"", "", 6, "needs a library"),
        (
            "options = \"poison=0\"",
            "base = 'a'\nlibrary = 'b'",
            6,
            "not both",
        ),
        ("poison=0", "poisen=0", 7, "poisen"),
        ("\"programs\"", "\"a,b\"", 10, "no comma"),
        ("group", "gruop", 10, "unknown field `gruop`"),
        (
            "[\"sort\", \"{suite}/words\"]",
            "\"sort -n\"",
            11,
            "[\"sort\", \"-n\"]",
        ),
        (
            "[\"sort\", \"{suite}/words\"]",
            "[]",
            11,
            "begin with a program",
        ),
        ("words", "\\u0000", 11, "NUL"),
        ("HOME", "LD_PRELOAD", 12, "LD_PRELOAD"),
        ("runs = 3", "runs = 0", 14, "from 1 to"),
        ("runs = 3", "runs = '3'", 14, "expected a whole number"),
        ("timeout = 2", "timeout = '2s'", 15, "expected a number"),
        ("timeout = 2", "timeout = nan", 15, "above 0"),
        ("timeout = 2", "timeout = 2s", 15, "expected"),
        ("runs = 3", "runs =\u{a0}3", 14, "found U+00A0"),
        ("\"input\"", "“input”", 13, "found U+201C"),
        ("version = 1", "# old\rversion = 1", 1, "carriage return"),
    ];
    for (good, bad, line, words) in mistakes {
        let problem = parse(&SAMPLE.replace(good, bad)).unwrap_err();
        assert!(
            problem.starts_with(&format!("s.toml:{line}: ")),
            "{bad}: {problem}"
        );
        assert!(problem.contains(words), "{bad}: {problem}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    assert!(parse(&format!("version = 1\nx = {}", "[".repeat(100_000))).is_err());
}

#[test]
fn a_mutated_suite_is_refused_or_can_be_run() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..1000 {
        match parse(&super::super::mutate(SAMPLE, &mut random)) {
            Ok(suite) => assert!(suite
                .workloads
                .iter()
                .all(|workload| !workload.command.is_empty())),
            Err(problem) => assert!(problem.starts_with("s.toml:"), "{problem}"),
        }
    }
}
