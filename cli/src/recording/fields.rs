//! The fields in a record's body. Those beyond its end are 0 or empty.

use std::io;

/// Bytes in the longest number.
pub const LONGEST_NUMBER: usize = 10;

pub fn damage(what: &str) -> io::Error {
    let message = format!("the recording is damaged: {what}");
    io::Error::new(io::ErrorKind::InvalidData, message)
}

pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn number(&mut self) -> io::Result<u64> {
        if self.0.is_empty() {
            return Ok(0);
        }
        let mut number = 0;
        for (index, byte) in self.0.iter().take(LONGEST_NUMBER).enumerate() {
            number |= u64::from(byte & 0x7f) << (7 * index);
            if byte & 0x80 == 0 {
                self.0 = &self.0[index + 1..];
                return Ok(number);
            }
        }
        Err(damage("a number has no end"))
    }

    pub fn pointer(&mut self, last_address: &mut u64) -> io::Result<u64> {
        let Some(zigzag) = self.number()?.checked_sub(1) else {
            return Ok(0);
        };
        *last_address = last_address.wrapping_add((zigzag >> 1) ^ (zigzag & 1).wrapping_neg());
        Ok(*last_address)
    }

    pub fn bytes(&mut self) -> io::Result<&'a [u8]> {
        let length = self.number()?;
        if length > self.0.len() as u64 {
            return Err(damage("a string is longer than its record"));
        }
        let (bytes, rest) = self.0.split_at(length as usize);
        self.0 = rest;
        Ok(bytes)
    }

    pub fn text(&mut self) -> io::Result<String> {
        Ok(String::from_utf8_lossy(self.bytes()?).into_owned())
    }
}
