//! The entry point is C's `main`. Rust's own start-up code ignores SIGPIPE and opens /dev/null on
//! closed standard descriptors, and the program that `moat run` becomes would inherit both.

#![no_main]

use std::ffi::c_int;
use std::{panic, process};

/// The status with which any Rust program ends after a panic.
const PANICKED: u8 = 101;

#[no_mangle]
extern "C" fn main() -> c_int {
    let status = panic::catch_unwind(moat_cli::main).unwrap_or(PANICKED);
    // Unlike a return from here, this flushes Rust's buffer for stdout.
    process::exit(status.into())
}

// With the unwinder linked in, the loader need not map libgcc_s before each `moat run`. That wins
// back the time that the relocations of the disassemblers and the DWARF reader cost.
#[link(name = "gcc_eh", kind = "static", modifiers = "+whole-archive")]
extern "C" {}
