//! Lines of any length, in bounded memory.

use std::io::{self, BufRead, Read};

/// Far more than the library writes for one report.
pub const LONGEST_LINE: usize = 1 << 20;

/// The first bytes of files that may hold reports, but not as UTF-8 text.
const OTHER_FORMATS: [(&[u8], &str); 6] = [
    (b"\x1f\x8b", "it is compressed; pipe it through zcat"),
    (b"\xfd7zXZ", "it is compressed; pipe it through xzcat"),
    (
        b"\x28\xb5\x2f\xfd",
        "it is compressed; pipe it through zstdcat",
    ),
    (b"\xff\xfe", "it is UTF-16; pipe it through iconv -f utf-16"),
    (b"\xfe\xff", "it is UTF-16; pipe it through iconv -f utf-16"),
    (
        b"\x7fELF",
        "it is a program; give its folder to --debug-dir",
    ),
];

pub fn check_format(input: &mut impl BufRead) -> io::Result<()> {
    let start = input.fill_buf()?;
    match OTHER_FORMATS
        .iter()
        .find(|(magic, _)| start.starts_with(magic))
    {
        Some((_, advice)) => Err(io::Error::other(*advice)),
        None => Ok(()),
    }
}

/// Reads the next line, and returns whether its start was dropped. It is the end that is kept,
/// because a report ends its line. `line` is left empty at the end of the input.
pub fn next(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    let mut is_shortened = false;
    loop {
        let count = input.take(LONGEST_LINE as u64).read_until(b'\n', line)?;
        if line.len() > LONGEST_LINE {
            line.drain(..line.len() - LONGEST_LINE);
            is_shortened = true;
        }
        if count == 0 || line.ends_with(b"\n") {
            return Ok(is_shortened);
        }
    }
}
