use super::*;
use crate::message::is_control;
use crate::report::{json, text, Grouper, Summary};

const SAMPLE: &str = include_str!("../../../tests/report/version_1.jsonl");

fn first() -> &'static str {
    SAMPLE.lines().next().unwrap()
}

/// One entry for each finding: its line, then "record", "text" or the reason for skipping.
fn findings(input: impl AsRef<[u8]>) -> Vec<String> {
    let mut all = Vec::new();
    read(input.as_ref(), |line, finding| {
        all.push(match finding {
            Finding::Record(_) => format!("{line} record"),
            Finding::Damage(reason) => format!("{line} {reason}"),
            Finding::TextReport => format!("{line} text"),
        })
    })
    .unwrap();
    all
}

#[test]
fn a_record_cut_anywhere_is_named_and_the_one_glued_to_it_is_read() {
    for record in SAMPLE.lines() {
        for length in 3..record.len() {
            let cut = format!("1 a report that is cut short after {length} bytes");
            let (start, next) = (&record[..length], first());
            assert_eq!(findings(format!("{start}{next}")), [&cut, "1 record"]);
            if !start.ends_with(' ') {
                assert_eq!(findings(format!("{start}\n{next}")), [&cut, "2 record"]);
            }
        }
    }
}

#[test]
fn a_record_that_lost_its_start_is_named() {
    let last_frame = first().rfind('{').unwrap();
    for start in 1..=last_frame {
        let found = findings(&first()[start..]);
        assert_eq!(found, ["1 the start of a report is missing"], "{start}");
    }
}

#[test]
fn a_record_is_found_in_any_wrapping() {
    let record = first();
    let sorted = serde_json::from_str::<Value>(record).unwrap().to_string();
    for line in [
        format!("\u{feff}{record}\r\n"),
        format!("Mar  2 09:00:00 host shop[410]: {record}"),
        format!("{{worker 3}} 50% done\r{record} and more"),
        format!("{{\"level\":\"info\"}}{record}"),
        format!("\0\0\0{record}"),
        serde_json::json!({ "log": format!("{record}\n") }).to_string(),
        sorted,
    ] {
        assert_eq!(findings(&line), ["1 record"], "{line}");
    }
}

#[test]
fn the_programs_own_output_is_passed_over_in_silence() {
    let output = "starting\n\n{\n  \"version\": 1,\n}\n{\"version\":1,\"kind\":\"Pod\"}\n\
                  int main() { return 0; }\n{\"level\":\"inf\nmoat: warning: it is static\n{é}\n";
    assert!(findings(output).is_empty());
    assert!(findings(b"caf\xe9 {\xff\n").is_empty());
}

#[test]
fn each_kind_of_damage_has_its_reason() {
    let deep = format!("\"extra\":{}1{},\"pid\"", "[".repeat(500), "]".repeat(500));
    for (from, to, reason) in [
        ("\"count\":1", "\"count\":\"many\"", "invalid type"),
        ("\"id\"", "\"di\"", "missing field `id`"),
        ("\"pid\":", "\"pid\"#", "expected `:` at its byte"),
        ("\"pid\"", &deep, "nested more than 127 deep"),
    ] {
        let found = findings(first().replace(from, to));
        assert!(found.len() == 1 && found[0].contains(reason), "{found:?}");
    }
}

#[test]
fn invalid_utf8_in_a_name_does_not_lose_the_record() {
    let mut bytes = first().as_bytes().to_vec();
    bytes[first().find("shop").unwrap()] = 0xff;
    assert_eq!(findings(bytes), ["1 record"]);
}

#[test]
fn the_end_of_a_huge_line_is_read() {
    let input = format!("{0}{1}\n{1}", ".".repeat(3 * lines::LONGEST_LINE), first());
    let shortened = "1 all but the last 1 MiB of a longer line";
    assert_eq!(findings(input), [shortened, "1 record", "2 record"]);
}

#[test]
fn mutated_logs_lose_no_whole_record_and_show_no_control_character() {
    let pieces = [
        "{",
        "}",
        "[",
        "]",
        "\"",
        "\\",
        ",",
        "\n",
        "é",
        "\u{9b}",
        "\u{202e}",
        "\\u001b",
        "\\n",
        "null",
        "-1",
        "18446744073709551615",
        MARKER,
        OPENING,
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..3000 {
        let mut log = SAMPLE.as_bytes().to_vec();
        for _ in 0..random.usize(1..30) {
            let start = random.usize(1..log.len());
            let end = log.len().min(start + random.usize(..3).pow(5));
            let byte = [random.u8(..)];
            let piece = pieces[random.usize(..pieces.len())].as_bytes();
            let new = if random.bool() { piece } else { &byte };
            log.splice(start..end, new.iter().copied());
        }
        log.truncate(random.usize(1..=log.len()));
        log.extend(first().replace("91d3c07a", "survivor").bytes());

        let mut grouper = Grouper::default();
        let add = |_, finding| {
            if let Finding::Record(record) = finding {
                grouper.add(*record);
            }
        };
        read(log.as_slice(), add).unwrap();
        let summary = Summary::new(grouper.finish(), Vec::new(), &[]);
        assert!(summary
            .bugs
            .iter()
            .any(|bug| bug.id.starts_with("survivor")));
        serde_json::from_str::<Value>(&json(&summary)).unwrap();
        let shown = text(&summary) + &json(&summary);
        assert!(!shown.replace('\n', "").contains(is_control), "{shown}");
    }
}
