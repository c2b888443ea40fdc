//! Writes recordings for tests, straight from docs/recordings.md.

pub enum Field<'a> {
    Number(u64),
    Pointer(u64),
    Text(&'a str),
}

use Field::{Number, Text};

pub struct Encoder {
    pub bytes: Vec<u8>,
    last_address: u64,
}

impl Encoder {
    pub fn new() -> Self {
        Self {
            bytes: b"\x89MOAT\r\n\x01".to_vec(),
            last_address: 0,
        }
    }

    pub fn record(&mut self, tag: u8, fields: &[Field]) -> &mut Self {
        let mut body = Vec::new();
        for field in fields {
            match *field {
                Number(number) | Field::Pointer(number @ 0) => add_number(&mut body, number),
                Field::Pointer(address) => {
                    let step = address.wrapping_sub(self.last_address) as i64;
                    add_number(&mut body, ((step << 1) ^ (step >> 63)) as u64 + 1);
                    self.last_address = address;
                }
                Text(text) => {
                    add_number(&mut body, text.len() as u64);
                    body.extend(text.as_bytes());
                }
            }
        }
        self.bytes.push(tag);
        add_number(&mut self.bytes, body.len() as u64);
        self.bytes.extend(body);
        self
    }

    /// Its parent is 1, and it began at 2023-11-14T22:13:20Z.
    pub fn process(&mut self, content: u64, pid: u64, program: &str, scope: u64) -> &mut Self {
        self.last_address = 0;
        let mut fields = Vec::from([content, pid, 1, 1_700_000_000_000_000_000].map(Number));
        fields.extend([Text(program), Number(scope)]);
        self.record(1, &fields)
    }

    pub fn image(&mut self, id: u64, is_runtime: bool, path: &str) -> &mut Self {
        let is_runtime = Number(is_runtime.into());
        self.record(2, &[Number(id), is_runtime, Text(path), Text("\x01\x7f")])
    }

    /// Each frame is an image and an offset.
    pub fn stack(&mut self, id: u64, function: &str, frames: &[[u64; 2]]) -> &mut Self {
        let mut fields = vec![Number(id), Text(function), Number(frames.len() as u64)];
        fields.extend(frames.concat().into_iter().map(Number));
        self.record(3, &fields)
    }
}

fn add_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}
