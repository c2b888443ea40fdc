//! Follows one process's blocks, in constant time for each call.

use std::collections::HashMap;

use super::amount::{Amount, Amounts};
use crate::recording::{Call, StackId};

pub struct Ledger {
    /// A block that ends within this many microseconds is short-lived.
    short_life: u64,
    live: HashMap<u64, Live>,
    accounts: HashMap<Option<StackId>, Account>,
    bytes: f64,
    peak_bytes: f64,
    /// How many times a new peak has been reached.
    peaks: u64,
    pub peak_microseconds: u64,
}

struct Live {
    stack: Option<StackId>,
    amount: Amount,
    born: u64,
}

/// `exit` is what is live so far. `peak` is copied from it only before its first change after a
/// new peak, so that a peak need not visit every account.
#[derive(Default)]
struct Account {
    amounts: Amounts,
    peaks: u64,
}

impl Account {
    fn settled(&mut self, peaks: u64) -> &mut Amounts {
        if self.peaks != peaks {
            (self.peaks, self.amounts.peak) = (peaks, self.amounts.exit);
        }
        &mut self.amounts
    }
}

impl Ledger {
    pub fn new(short_life: u64) -> Self {
        Self {
            short_life,
            live: HashMap::new(),
            accounts: HashMap::new(),
            bytes: 0.0,
            peak_bytes: 0.0,
            peaks: 0,
            peak_microseconds: 0,
        }
    }

    /// `is_realloc` tells a call that has failed, and so keeps its block, from a sized free.
    pub fn add(&mut self, call: &Call, is_realloc: bool) {
        if is_realloc && call.result == 0 && call.size != 0 {
            return;
        }
        // A block from before `fork` is the parent's, and is not known here.
        if let Some(block) = self.live.remove(&call.passed) {
            let is_short = call.microseconds.saturating_sub(block.born) < self.short_life;
            self.end(&block, is_short);
        }
        if call.result != 0 {
            self.begin(call);
        }
    }

    pub fn finish(self) -> impl Iterator<Item = (Option<StackId>, Amounts)> {
        let accounts = self.accounts.into_iter();
        accounts.map(move |(stack, mut account)| (stack, *account.settled(self.peaks)))
    }

    fn account(&mut self, stack: Option<StackId>) -> &mut Amounts {
        self.accounts.entry(stack).or_default().settled(self.peaks)
    }

    fn begin(&mut self, call: &Call) {
        let amount = Amount::of_sample(call.size, call.weight);
        let block = Live {
            stack: call.stack,
            amount,
            born: call.microseconds,
        };
        // The blocks of a heap that is destroyed end without a call.
        if let Some(earlier) = self.live.insert(call.result, block) {
            self.end(&earlier, false);
        }
        let account = self.account(call.stack);
        account.total += amount;
        account.exit += amount;
        self.bytes += amount.bytes;
        if self.bytes > self.peak_bytes {
            (self.peak_bytes, self.peak_microseconds) = (self.bytes, call.microseconds);
            self.peaks += 1;
        }
    }

    fn end(&mut self, block: &Live, is_short: bool) {
        self.bytes -= block.amount.bytes;
        let account = self.account(block.stack);
        account.exit += -block.amount;
        if is_short {
            account.short_lived += block.amount;
        }
    }
}
