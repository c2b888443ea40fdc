use std::fs;
use std::path::Path;

use super::encode::Encoder;
use super::encode::Field::{Number, Pointer, Text};
use super::*;

fn read_into(bytes: &[u8], stacks: &mut Stacks) -> Result<Vec<Record>, String> {
    let mut reader = Reader::new(bytes, Path::new("f")).map_err(|failure| failure.message)?;
    let records = std::iter::from_fn(|| reader.next(stacks).transpose());
    let records: Result<_, _> = records.collect();
    records.map_err(|failure| failure.message)
}

fn read(bytes: &[u8]) -> Result<Vec<Record>, String> {
    read_into(bytes, &mut Stacks::default())
}

fn every_record() -> Vec<u8> {
    let mut block = vec![Pointer(0x7000)];
    block.extend([64, 2, 9, 8, 300, 256].map(Number));
    block.push(Pointer(0x5000));
    let call = [Number(9), Number(5), Pointer(0), Pointer(u64::MAX)];
    let mut encoder = Encoder::new();
    encoder
        .process(1, 42, "shop", 2)
        .image(1, true, "/no/libc")
        .image(2, false, "/no/shop")
        .stack(9, "calloc", &[[1, 1], [2, 2], [1, 3], [0, 4], [1, 5]])
        .record(4, &[Text("cache"), Number(1)])
        .record(5, &block)
        .record(6, &[Number(16), Number(3)])
        .record(200, &[Text("from a later release")])
        .record(7, &[Number(43)])
        .record(8, &call)
        .record(8, &call)
        .record(9, &[Text("full")])
        .record(10, &[Number(3)]);
    encoder.bytes
}

#[test]
fn every_record_is_read_and_unknown_tags_and_fields_are_skipped() {
    let mut stacks = Stacks::default();
    let records = read_into(&every_record(), &mut stacks).unwrap();
    let Record::Block(Block { stack, .. }) = records[2] else {
        panic!("{records:?}");
    };
    let call = |microseconds| {
        Record::Call(Call {
            thread: 43,
            stack,
            microseconds,
            passed: 0,
            result: u64::MAX,
            size: 0,
            argument: 0,
            weight: 0,
        })
    };
    let expected = [
        Record::Process(Process {
            content: Content::Snapshot,
            pid: 42,
            parent: 1,
            nanoseconds: 1_700_000_000_000_000_000,
            program: "shop".into(),
            scope: Scope::Blocks,
        }),
        Record::Heap("cache".into()),
        Record::Block(Block {
            address: 0x7000,
            size: 64,
            reach: Reach::Indirect,
            stack,
            argument: 8,
            order: 300,
            weight: UNIT_WEIGHT,
            holder: 0x5000,
        }),
        Record::Sizes { size: 16, count: 3 },
        call(5),
        call(10),
        Record::Warning("full".into()),
        Record::End(End {
            reachable_blocks: 3,
            ..End::default()
        }),
    ];
    assert_eq!(records, expected);
    assert_eq!(stacks.function(stack.unwrap()), "calloc");
    let frames = stacks.frames(stack.unwrap());
    let places = Vec::from_iter(frames.iter().map(ToString::to_string));
    assert_eq!(places, ["/no/shop+0x2", "/no/libc+0x3", "0x4"]);
    assert_eq!(frames[0].build_id.as_deref(), Some("017f"));
}

#[test]
fn a_file_cut_anywhere_opens_up_to_its_last_whole_record() {
    let bytes = every_record();
    let all = read(&bytes).unwrap();
    let mut counts = Vec::new();
    for length in 0..=bytes.len() {
        let records = read(&bytes[..length]).unwrap();
        assert!(all.starts_with(&records), "cut at {length}");
        counts.push(records.len());
    }
    counts.dedup();
    assert_eq!(counts, Vec::from_iter(0..=all.len()));
}

#[test]
fn joining_drops_padding_and_a_cut_record_and_each_process_starts_afresh() {
    let whole = every_record();
    let padded = [&whole[..], &[0, 0, 5, 0]].concat();
    let folder = tempfile::tempdir().unwrap();
    let files = ["padded", "cut", "whole"].map(|name| folder.path().join(name));
    let mut expected = Vec::new();
    for (path, bytes) in files
        .iter()
        .zip([&padded, &whole[..whole.len() - 1], &whole])
    {
        fs::write(path, bytes).unwrap();
        expected.extend(read(bytes).unwrap());
    }
    let mut joined = Vec::new();
    join(&files, &mut joined, Path::new("joined")).unwrap();
    assert_eq!(expected.len(), 8 + 7 + 8);
    assert_eq!(read(&joined).unwrap(), expected);
}

#[test]
fn errors_name_the_file_and_the_cause() {
    let after_header = |rest: &[u8]| [&Encoder::new().bytes, rest].concat();
    for (bytes, cause) in [
        (b"{}".to_vec(), "f: not a recording"),
        (
            b"\x89MOAT\r\n\x02".to_vec(),
            "f: the recording has version 2",
        ),
        (after_header(b"\x01\x81\x80\x04"), "longer than 64 KiB"),
        (after_header(&[0xff; 20]), "a number has no end"),
        (after_header(b"\x05\x00"), "names no process"),
        (after_header(b"\x09\x02\x05a"), "a string is longer"),
        (
            after_header(b"\x01\x00\x03\x03\x01\x00\x7f"),
            "a stack is longer",
        ),
        (after_header(b"\x01\x00\x08\x01\x01"), "a stack is missing"),
    ] {
        let error = read(&bytes).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn stacks_and_images_may_be_as_big_as_the_runtime_makes_them_and_no_bigger() {
    let read_with = |depth, path, build_id| {
        let (path, build_id) = ("p".repeat(path), "b".repeat(build_id));
        let mut encoder = Encoder::new();
        encoder
            .process(1, 42, "shop", 2)
            .record(2, &[Number(1), Number(0), Text(&path), Text(&build_id)])
            .stack(1, "malloc", &vec![[1, 1]; depth]);
        read(&encoder.bytes)
    };
    read_with(32, 4096, 32).unwrap();
    for (outcome, cause) in [
        (read_with(33, 1, 1), "a stack has more than 32 frames"),
        (read_with(1, 4097, 1), "a path is longer than 4096 bytes"),
        (read_with(1, 1, 33), "a build id is longer than 32 bytes"),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn damaged_files_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let (whole, mut refused) = (every_record(), 0);
    for _ in 0..5000 {
        let mut bytes = whole.clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(8..bytes.len());
            match random.u8(..3) {
                0 => bytes[at] = random.u8(..),
                1 => drop(bytes.remove(at)),
                _ => drop(bytes.splice(at..at, vec![0xff; random.usize(1..12)])),
            }
        }
        let mut stacks = Stacks::default();
        let records = read_into(&bytes, &mut stacks);
        refused += usize::from(records.is_err());
        for record in records.unwrap_or_default() {
            if let Record::Block(Block {
                stack: Some(id), ..
            }) = record
            {
                assert!(stacks.frames(id).len() < bytes.len());
            }
        }
    }
    assert!((500..4500).contains(&refused), "{refused}");
}
