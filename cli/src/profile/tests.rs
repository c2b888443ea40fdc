//! The ledger against a reference that copies every live block at each peak.

use std::collections::BTreeMap;
use std::path::Path;

use super::amount::{Amount, Amounts};
use super::ledger::Ledger;
use crate::recording::encode::{Encoder, Field::Number};
use crate::recording::{Call, Reader, Record, StackId, Stacks, UNIT_WEIGHT};

const SHORT_LIFE: u64 = 5;

type ByStack = BTreeMap<Option<StackId>, Amounts>;

/// Calls that differ in their stacks alone.
fn templates() -> Vec<Call> {
    let mut encoder = Encoder::new();
    encoder.process(2, 1, "program", 0);
    for id in 1..=4 {
        encoder
            .stack(id, "malloc", &[[0, id]])
            .record(8, &[Number(id)]);
    }
    let mut reader = Reader::new(&encoder.bytes[..], Path::new("calls")).unwrap();
    let mut stacks = Stacks::default();
    let records = std::iter::from_fn(|| reader.next(&mut stacks).unwrap());
    let call = |record| match record {
        Record::Call(call) => Some(call),
        _ => None,
    };
    records.filter_map(call).collect()
}

fn amount(call: &Call) -> Amount {
    Amount::of_sample(call.size, call.weight)
}

#[test]
fn random_calls_add_up_as_in_the_reference() {
    let templates = templates();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let mut ledger = Ledger::new(SHORT_LIFE);
        let mut expected = ByStack::new();
        let (mut live, mut at_peak) = (Vec::<Call>::new(), Vec::new());
        for step in 1..random.u64(2..200) {
            // A free, a realloc, one that fails, and two kinds of allocation.
            let kind = if live.is_empty() { 4 } else { random.u8(..5) };
            let index = random.usize(..live.len().max(1));
            let call = Call {
                microseconds: step,
                passed: if kind < 3 { live[index].result } else { 0 },
                result: if matches!(kind, 0 | 2) { 0 } else { step },
                size: random.u64(1..1000),
                weight: UNIT_WEIGHT * random.u64(1..4),
                ..templates[random.usize(..templates.len())]
            };
            ledger.add(&call, matches!(kind, 1 | 2));
            let ended = (kind < 2).then(|| live.swap_remove(index));
            if let Some(block) = ended.filter(|block| step - block.microseconds < SHORT_LIFE) {
                expected.entry(block.stack).or_default().short_lived += amount(&block);
            }
            if call.result != 0 {
                expected.entry(call.stack).or_default().total += amount(&call);
                live.push(call);
            }
            let bytes = |blocks: &[Call]| blocks.iter().map(|one| amount(one).bytes).sum::<f64>();
            if bytes(&live) > bytes(&at_peak) {
                at_peak.clone_from(&live);
            }
        }
        for block in &at_peak {
            expected.entry(block.stack).or_default().peak += amount(block);
        }
        for block in &live {
            expected.entry(block.stack).or_default().exit += amount(block);
        }
        assert_eq!(ByStack::from_iter(ledger.finish()), expected);
    }
}

#[test]
fn an_address_that_is_given_again_has_ended_its_earlier_block() {
    let call = Call {
        result: 16,
        size: 100,
        weight: UNIT_WEIGHT,
        ..templates()[0]
    };
    let mut ledger = Ledger::new(SHORT_LIFE);
    ledger.add(&call, false);
    ledger.add(&call, false);
    let (_, amounts) = ledger.finish().next().unwrap();
    let bytes = [amounts.peak, amounts.exit, amounts.total].map(|amount| amount.bytes);
    assert_eq!(bytes, [100.0, 100.0, 200.0]);
}
