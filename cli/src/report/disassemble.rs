//! The instructions of a fault, for either architecture on either.

use serde::Serialize;
use serde_json::Value;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64;
use yaxpeax_x86::long_mode;

use super::record::{hex, Excerpt};

/// The faulting instruction, and enough after it to find the place in a listing.
const MOST_INSTRUCTIONS: usize = 4;
const AARCH64_INSTRUCTION_BYTES: usize = 4;

#[derive(Serialize)]
pub struct Instruction {
    pub address: String,
    pub bytes: String,
    pub text: String,
}

/// The first is the one that faulted. Empty if the report has no code that can be read.
pub fn disassemble(fault: &Value) -> Vec<Instruction> {
    let Some(code) = Excerpt::parse(&fault["code"]) else {
        return Vec::new();
    };
    let mut instructions = Vec::new();
    let mut done = 0;
    while done < code.bytes.len() && instructions.len() < MOST_INSTRUCTIONS {
        let rest = &code.bytes[done..];
        let (length, text) = match decode(fault["architecture"].as_str(), rest) {
            Some(decoded) => decoded,
            None if done == 0 => (rest.len(), "(not a known instruction)".to_owned()),
            None => break,
        };
        instructions.push(Instruction {
            address: format!("{:#x}", code.address.wrapping_add(done as u64)),
            bytes: hex(&rest[..length]),
            text,
        });
        done += length;
    }
    instructions
}

/// The length and the text of the first instruction.
fn decode(architecture: Option<&str>, bytes: &[u8]) -> Option<(usize, String)> {
    match architecture? {
        "x86_64" => {
            let decoded = long_mode::InstDecoder::default().decode_slice(bytes).ok()?;
            let length = yaxpeax_arch::LengthedInstruction::len(&decoded).to_const();
            Some((length as usize, decoded.to_string()))
        }
        "aarch64" => {
            let decoded = a64::InstDecoder::default().decode(&mut U8Reader::new(bytes));
            Some((AARCH64_INSTRUCTION_BYTES, decoded.ok()?.to_string()))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(architecture: &str, bytes: &str) -> Vec<String> {
        let code = serde_json::json!({"address": "0x1000", "bytes": bytes});
        let fault = serde_json::json!({"architecture": architecture, "code": code});
        let line = |each: &Instruction| format!("{} {}", each.address, each.text);
        disassemble(&fault).iter().map(line).collect()
    }

    #[test]
    fn an_instruction_that_the_excerpt_cuts_is_left_out() {
        let expected = ["0x1000 mov qword [rdi], rax", "0x1003 ret"];
        assert_eq!(listing("x86_64", "488907c34889"), expected);
        let expected = ["0x1000 str x1, [x0]", "0x1004 ret"];
        assert_eq!(listing("aarch64", "010000f9c0035fd60100"), expected);
    }

    #[test]
    fn an_unknown_architecture_is_not_guessed_at() {
        let expected = ["0x1000 (not a known instruction)"];
        assert_eq!(listing("riscv64", "488907c3"), expected);
    }

    #[test]
    fn any_bytes_give_a_listing() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..100_000 {
            let bytes = format!("{:032x}", random.u128(..));
            for architecture in ["x86_64", "aarch64"] {
                assert!(!listing(architecture, &bytes).is_empty());
            }
        }
    }
}
