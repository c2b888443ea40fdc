//! One report, as the library writes it. Fields that are not known here are kept in `rest`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::frame::Frame;

#[derive(Clone, Deserialize, Serialize)]
pub struct Record {
    pub id: String,
    pub kind: String,
    /// How often the process has hit the bug so far.
    #[serde(default = "once")]
    pub count: u64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub time: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub program: String,
    #[serde(default)]
    pub pid: u64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub action: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allocated_at: Vec<Frame>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub freed_at: Vec<Frame>,
    /// Where the block that points to a freed one was allocated, or the global variable that does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holder_at: Vec<Frame>,
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

fn once() -> u64 {
    1
}

/// The least serious first.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Minor,
    Blocked,
    Survived,
    Fatal,
}

impl Record {
    pub fn field(&self, name: &str) -> &Value {
        self.rest.get(name).unwrap_or(&Value::Null)
    }

    pub fn severity(&self) -> Severity {
        match (self.action.as_str(), self.kind.as_str()) {
            _ if self.field("recovered") == true => Severity::Survived,
            ("aborted", _) => Severity::Fatal,
            (_, "leak" | "size-mismatch" | "test") => Severity::Minor,
            ("blocked", _) => Severity::Blocked,
            _ => Severity::Survived,
        }
    }

    pub fn stacks_mut(&mut self) -> [&mut Vec<Frame>; 4] {
        [
            &mut self.stack,
            &mut self.freed_at,
            &mut self.allocated_at,
            &mut self.holder_at,
        ]
    }
}

/// Bytes that the library copied out of the process.
pub struct Excerpt {
    pub address: u64,
    pub bytes: Vec<u8>,
}

impl Excerpt {
    pub fn parse(value: &Value) -> Option<Self> {
        let address = value["address"].as_str()?.trim_start_matches("0x");
        let byte = |pair: &[u8]| {
            let digit = |index: usize| char::from(pair[index]).to_digit(16);
            u8::try_from(digit(0)? << 4 | digit(1)?).ok()
        };
        let pairs = value["bytes"].as_str()?.as_bytes().chunks_exact(2);
        Some(Self {
            address: u64::from_str_radix(address, 16).ok()?,
            bytes: pairs.map(byte).collect::<Option<_>>()?,
        })
    }
}

pub fn hex(bytes: &[u8]) -> String {
    let pairs: Vec<String> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    pairs.join(" ")
}
