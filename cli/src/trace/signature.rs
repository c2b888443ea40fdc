//! What a call's numbers mean, which depends on its function.

use crate::recording::{Call, Stacks};

/// The runtime records this size when `count * size` overflows.
pub const OVERFLOW: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq)]
pub enum Signature {
    /// The size, and perhaps an alignment.
    Allocate,
    /// The alignment, then the size.
    AllocateAligned,
    Calloc,
    Realloc,
    /// The block, and perhaps its size.
    Free,
}

/// A call has no stack, and so no function, if memory for stacks was short.
pub fn function_of<'a>(call: &Call, stacks: &'a Stacks) -> &'a str {
    call.stack.map_or("unknown", |id| stacks.function(id))
}

impl Signature {
    pub fn of(function: &str, call: &Call) -> Self {
        match function {
            "malloc" => Self::Allocate,
            "calloc" => Self::Calloc,
            "realloc" => Self::Realloc,
            "aligned_alloc" | "memalign" | "posix_memalign" => Self::AllocateAligned,
            _ if function.contains("free") || function.contains("delete") => Self::Free,
            _ if call.passed == 0 => Self::Allocate,
            _ if call.result == 0 => Self::Free,
            _ => Self::Realloc,
        }
    }

    /// A free has one only if its caller gave it.
    pub fn size(self, call: &Call) -> Option<u64> {
        (self != Self::Free || call.size != 0).then_some(call.size)
    }

    pub fn has_failed(self, call: &Call) -> bool {
        match self {
            Self::Free => false,
            Self::Realloc if call.passed != 0 && call.size == 0 => false,
            _ => call.result == 0,
        }
    }
}
