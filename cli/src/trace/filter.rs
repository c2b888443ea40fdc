//! Which calls are shown.

use std::collections::BTreeSet;

use super::signature::Signature;
use crate::recording::{mentions, Call, Process};
use crate::report::Frame;

#[derive(clap::Args)]
#[command(
    next_help_heading = "Filters (a call must pass all; a repeated one passes any of its values)"
)]
pub struct Filter {
    /// Calls of this function, such as malloc or 'operator new'
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,

    /// Calls with at least this size, such as 4096, 64K or 1M
    #[arg(long, value_name = "BYTES", value_parser = size)]
    min_size: Option<u64>,

    /// Calls with at most this size
    #[arg(long, value_name = "BYTES", value_parser = size)]
    max_size: Option<u64>,

    /// Calls in this process
    #[arg(long = "pid", value_name = "PID")]
    pids: Vec<u64>,

    /// Calls on this thread
    #[arg(long = "thread", value_name = "TID")]
    threads: Vec<u64>,

    /// Calls that allocate, resize or free a block that holds this address
    #[arg(long, value_name = "HEX", value_parser = address)]
    address: Option<u64>,

    /// Calls with this text in a frame: a function, FILE:LINE or a module
    #[arg(long = "stack", value_name = "TEXT")]
    texts: Vec<String>,

    /// Allocations that gave no block
    #[arg(long)]
    failed: bool,

    /// The start of the latest block that held `address`.
    #[arg(skip)]
    holder: Option<u64>,

    /// Those of all calls so far, if there is a filter on them.
    #[arg(skip)]
    seen_functions: BTreeSet<String>,
}

impl Filter {
    pub fn check(&self) -> Result<(), &'static str> {
        match self.min_size.zip(self.max_size) {
            Some((least, most)) if least > most => Err("--min-size is more than --max-size"),
            _ => Ok(()),
        }
    }

    /// Whether any of this process's calls, which come next, may pass.
    pub(super) fn enter(&mut self, process: &Process) -> bool {
        self.holder = None;
        allows(&self.pids, |pid| *pid == process.pid)
    }

    /// It must see every call of every process.
    pub(super) fn note_function(&mut self, function: &str) {
        if !self.functions.is_empty() && !self.seen_functions.contains(function) {
            self.seen_functions.insert(function.to_owned());
        }
    }

    /// One for each function that was asked for and never called, as it may be misspelt.
    pub(super) fn warnings(&self) -> impl Iterator<Item = String> + '_ {
        let seen = &self.seen_functions;
        let absent = self.functions.iter().filter(|name| !seen.contains(*name));
        absent.map(|name| {
            let others = match seen.is_empty() {
                true => "no calls at all".to_owned(),
                false => Vec::from_iter(seen.iter().map(String::as_str)).join(", "),
            };
            format!("no call in the trace is of '{name}'; it has {others}")
        })
    }

    /// All but the stack, whose names are costly. It must see every call of the process, in order.
    pub(super) fn passes_call(&mut self, function: &str, call: &Call) -> bool {
        let signature = Signature::of(function, call);
        let size = signature.size(call);
        self.follows_address(signature, call)
            && allows(&self.functions, |name| name == function)
            && allows(&self.threads, |thread| *thread == call.thread)
            && allows(&self.min_size, |least| {
                size.is_some_and(|size| size >= *least)
            })
            && allows(&self.max_size, |most| {
                size.is_some_and(|size| size <= *most)
            })
            && (!self.failed || signature.has_failed(call))
    }

    pub(super) fn passes_stack(&self, frames: &[Frame]) -> bool {
        allows(&self.texts, |text| {
            frames.iter().any(|frame| mentions(frame, text))
        })
    }

    fn follows_address(&mut self, signature: Signature, call: &Call) -> bool {
        let Some(address) = self.address else {
            return true;
        };
        let is_passed = call.passed == address || Some(call.passed) == self.holder;
        let into = address.checked_sub(call.result);
        let is_given = call.result != 0 && into.is_some_and(|into| into < call.size.max(1));
        if is_given {
            self.holder = Some(call.result);
        } else if Some(call.result) == self.holder && signature != Signature::Free {
            // Until then, a second free of the same block is of interest.
            self.holder = None;
        }
        is_passed || is_given
    }
}

/// No values are no restriction.
fn allows<T>(values: impl IntoIterator<Item = T>, passes: impl FnMut(T) -> bool) -> bool {
    let mut values = values.into_iter().peekable();
    values.peek().is_none() || values.any(passes)
}

fn size(text: &str) -> Result<u64, &'static str> {
    let units = [(['K', 'k'], 10), (['M', 'm'], 20), (['G', 'g'], 30)];
    let mut units = units.into_iter();
    let scaled = units.find_map(|(letters, shift)| Some((text.strip_suffix(letters)?, shift)));
    let (digits, shift) = scaled.unwrap_or((text, 0));
    let number = digits.parse::<u64>().ok();
    let bytes = number.and_then(|number| number.checked_mul(1 << shift));
    bytes.ok_or("expected a number of bytes below 2^64, such as 4096, 64K, 1M or 2G")
}

fn address(text: &str) -> Result<u64, &'static str> {
    match u64::from_str_radix(text.strip_prefix("0x").unwrap_or(text), 16) {
        Ok(address) if address != 0 => Ok(address),
        _ => Err("expected a hexadecimal address other than 0, such as 0x7f3a10002040"),
    }
}
