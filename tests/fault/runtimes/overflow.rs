//! Rust names a stack overflow only if it found no handler and no alternate stack at start.
use std::hint::black_box;

fn descend(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX {
        return 0;
    }
    descend(depth + 1) + 1
}

fn main() {
    if std::env::args().any(|argument| argument == "thread") {
        std::thread::spawn(|| descend(0)).join().unwrap();
    }
    descend(0);
}
