//! A call as one JSON object, with the fields that docs/trace.md lists.

use std::io::{self, Write};

use serde::Serialize;

use super::signature::Signature;
use crate::recording::{Call, Process};
use crate::report::{self, Frame};

const VERSION: u8 = 1;

#[derive(Serialize)]
struct Line<'a> {
    version: u8,
    microseconds: u64,
    program: &'a str,
    pid: u64,
    thread: u64,
    function: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pointer: Option<Pointer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    alignment: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Pointer>,
}

/// Text, since many readers of JSON have only 53 bits for a number.
type Pointer = Option<String>;

fn pointer(address: u64) -> Pointer {
    (address != 0).then(|| format!("{address:#x}"))
}

fn encoded(value: &impl Serialize) -> String {
    let mut line = report::json(value);
    line.pop();
    line
}

pub fn stack(frames: &[Frame]) -> String {
    encoded(&frames)
}

pub fn call(
    output: &mut dyn Write,
    process: &Process,
    function: &str,
    call: &Call,
    stack: &str,
) -> io::Result<()> {
    let signature = Signature::of(function, call);
    let takes_block = matches!(signature, Signature::Free | Signature::Realloc);
    let is_calloc = signature == Signature::Calloc;
    let object = encoded(&Line {
        version: VERSION,
        microseconds: (process.nanoseconds / 1000).saturating_add(call.microseconds),
        program: &process.program,
        pid: process.pid,
        thread: call.thread,
        function,
        pointer: takes_block.then(|| pointer(call.passed)),
        size: signature.size(call),
        count: is_calloc.then_some(call.argument),
        alignment: (!is_calloc && call.argument != 0).then_some(call.argument),
        result: (signature != Signature::Free).then(|| pointer(call.result)),
    });
    // The stack is encoded once for all its calls, and goes before the closing brace.
    writeln!(
        output,
        "{},\"stack\":{stack}}}",
        &object[..object.len() - 1]
    )
}
