use std::path::{Path, PathBuf};

use super::growth::Growth;
use super::sites::Sites;
use super::snapshot::Snapshot;
use super::suppressions::Pattern;
use super::totals::Amount;
use super::{choices::Format, Choices, Standard, Viewer};
use crate::recording::encode::Encoder;
use crate::recording::encode::Field::{Number, Pointer, Text};
use crate::recording::{Reader, Stacks};
use crate::report::Frame;

const HOSTILE: &str = "a\"\\\n\x1b[31m\u{202e}";

/// Each block is a size, a reach, a stack and a weight. Stack 1 and 2 differ only inside libc.
fn recording(name: &str, blocks: &[[u64; 4]]) -> Vec<u8> {
    let mut encoder = Encoder::new();
    encoder.process(1, 7, name, 1);
    encoder.image(1, true, "/no/libc.so").image(2, false, name);
    encoder.stack(1, name, &[[1, 16], [2, 32], [2, 48]]);
    encoder.stack(2, name, &[[1, 17], [2, 32], [2, 48]]);
    encoder.stack(3, "calloc", &[[2, 64]]);
    encoder.record(4, &[Text(name)]);
    for (order, &[size, reach, stack, weight]) in (1..).zip(blocks) {
        let mut fields = vec![Pointer(order << 12)];
        fields.extend([size, reach, stack, 0, order, weight].map(Number));
        fields.push(Pointer(1 << 12));
        encoder.record(5, &fields);
    }
    encoder.record(6, &[Number(24), Number(10)]);
    encoder.record(10, &[Number(10), Number(240)]);
    encoder.bytes
}

fn reader(bytes: &[u8]) -> Option<Reader<&[u8]>> {
    Reader::new(bytes, Path::new("input")).ok()
}

/// None if the input is refused. Two recordings are compared, and one is listed.
fn shown(recordings: &[&[u8]], format: Format, group: bool) -> Option<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let choices = Choices {
        format,
        group,
        reachable: true,
        output: Some(PathBuf::from(file.path())),
        patterns: vec![format!("leak:never {HOSTILE}.")],
        ..Choices::default()
    };
    let mut viewer = Viewer::new(&choices, Standard::Output, &[]).unwrap();
    for bytes in recordings {
        viewer.add(reader(bytes)?).ok()?;
    }
    let shown = match recordings.len() {
        1 => viewer.list().map(drop),
        _ => viewer.compare(),
    };
    shown.ok()?;
    Some(std::fs::read_to_string(file.path()).unwrap())
}

#[test]
fn growth_weighs_samples_and_counts_the_rest_by_size() {
    let mut stacks = Stacks::default();
    let mut read = |blocks| {
        let bytes = recording("malloc", blocks);
        Snapshot::read_all(reader(&bytes).unwrap(), &mut stacks)
            .unwrap()
            .remove(0)
    };
    let old = read(&[[100, 0, 1, 640], [50, 0, 3, 256], [50, 0, 3, 256]]);
    let new = read(&[
        [100, 0, 1, 640],
        [10, 1, 2, 2688],
        [50, 0, 3, 256],
        [24, 0, 3, 0],
    ]);
    let sites = Sites::new([&old, &new], &mut stacks);
    let growth = Growth::new(&old, &new, &sites);
    let rows = growth.sites.iter().chain(&growth.sizes);
    let rows = rows.map(|(_, change)| (change.bytes(), change.after, change.samples));
    let amount = |blocks, bytes| Amount { blocks, bytes };
    let expected = [
        (105, amount(13, 355), 3),
        (-50, amount(1, 50), 0),
        (24, amount(11, 264), 0),
    ];
    assert_eq!(Vec::from_iter(rows), expected);
}

#[test]
fn names_stay_text_and_damage_is_never_fatal() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for round in 0..400 {
        let blocks = [(); 6].map(|()| {
            let [size, weight] = [(); 2].map(|()| u64::MAX >> random.u32(..64));
            [size, random.u64(..4), random.u64(..4), weight]
        });
        let whole = recording(HOSTILE, &blocks);
        let mut damaged = whole.clone();
        for _ in 0..round % 3 {
            damaged[random.usize(..whole.len())] = random.u8(..);
        }
        let recordings = &[&damaged[..], &whole][..random.usize(1..=2)];
        let Some(text) = shown(recordings, Format::Text, random.bool()) else {
            continue;
        };
        accepted += 1;
        assert!(
            !text.replace('\n', "").contains(crate::message::is_control),
            "{text}"
        );
        for line in shown(recordings, Format::Json, random.bool())
            .unwrap()
            .lines()
        {
            let object: serde_json::Value = serde_json::from_str(line).unwrap();
            assert!(round % 3 != 0 || object["program"] == HOSTILE);
        }
    }
    assert!(accepted > 200, "{accepted}");
}

fn matches(pattern: &str, function: &str) -> bool {
    let frame = Frame {
        function: Some(function.into()),
        file: Some("src/parse.c".into()),
        module: Some("/opt/lib/libold.so.2".into()),
        ..Frame::default()
    };
    Pattern::parse(pattern).is_ok_and(|pattern| pattern.matches(&frame))
}

#[test]
fn each_kind_of_pattern_matches_its_own_part_of_a_frame() {
    let function = "shop::Cart::operator[](int)";
    let matching = "leak:Cart leak:^shop*(int)$ leak:parse.c leak:libold.so leak:operator[] \
                    function:shop::*[] function:*(in?) module:libold.so* module:/opt/*.2";
    let others = "leak:^Cart leak:Cart$ leak:Car? function:Cart function:*parse.c \
                  module:libold.so module:opt* module:lib/*";
    for (patterns, expected) in [(matching, true), (others, false)] {
        for pattern in patterns.split(' ') {
            assert_eq!(matches(pattern, function), expected, "{pattern}");
        }
    }
}

#[test]
fn any_part_of_a_name_is_a_pattern_for_it_and_none_is_slow() {
    let mut random = fastrand::Rng::with_seed(2);
    let alphabet = Vec::from_iter("ab[]!\\?:(é -".chars());
    for _ in 0..2000 {
        let mut piece = |least| {
            let indices = (0..random.usize(least..6)).map(|_| random.usize(..alphabet.len()));
            String::from_iter(Vec::from_iter(indices).iter().map(|&index| alphabet[index]))
        };
        let (before, part, after) = (piece(0), piece(1), piece(0));
        let name = format!("{before}{part}{after}");
        assert!(matches(&format!("leak:{part}"), &name), "{part} in {name}");
        assert!(
            !matches(&format!("leak:{part}z"), &name),
            "{part} in {name}"
        );
    }
    assert!(!matches(
        &format!("leak:{}z", "a*".repeat(50)),
        &"a".repeat(1000)
    ));
}
