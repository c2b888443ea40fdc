//! A call as a line for people.

use std::fmt;
use std::io::{self, Write};

use super::signature::{Signature, OVERFLOW};
use crate::message::escape_controls;
use crate::recording::{Call, Process};
use crate::report::Frame;

pub fn process(output: &mut dyn Write, process: &Process) -> io::Result<()> {
    let Process { pid, parent, .. } = process;
    let program = escape_controls(&process.program);
    writeln!(output, "process {pid} ({program}), child of {parent}")
}

/// What ends a call's line: the caller on that line, and each other frame on its own.
pub fn stack(frames: &[Frame]) -> String {
    let mut text = String::new();
    for (index, frame) in frames.iter().enumerate() {
        text += if index == 0 { " at " } else { "\n    from " };
        text += &escape_controls(&frame.to_string());
    }
    text
}

pub fn call(output: &mut dyn Write, function: &str, call: &Call, stack: &str) -> io::Result<()> {
    let (seconds, rest) = (call.microseconds / 1_000_000, call.microseconds % 1_000_000);
    let name = escape_controls(function);
    write!(output, "{seconds}.{rest:06} [{}] {name}(", call.thread)?;
    let (passed, size, argument) = (Pointer(call.passed), call.size, call.argument);
    let signature = Signature::of(function, call);
    match signature {
        Signature::Allocate if argument == 0 => write!(output, "{size}"),
        Signature::Allocate => write!(output, "{size}, alignment {argument}"),
        Signature::AllocateAligned => write!(output, "{argument}, {size}"),
        // Only the product is recorded.
        Signature::Calloc if argument == 0 || size == OVERFLOW => write!(output, "{argument}, ?"),
        Signature::Calloc => write!(output, "{argument}, {}", size / argument),
        Signature::Free if size == 0 => write!(output, "{passed}"),
        Signature::Free | Signature::Realloc => write!(output, "{passed}, {size}"),
    }?;
    match signature {
        Signature::Free => writeln!(output, "){stack}"),
        _ => writeln!(output, ") = {}{stack}", Pointer(call.result)),
    }
}

struct Pointer(u64);

impl fmt::Display for Pointer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            0 => formatter.write_str("NULL"),
            address => write!(formatter, "{address:#x}"),
        }
    }
}
