//! The call that made a block, with its arguments.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::recording::Block;

/// The arguments are in the order in which nearly every function takes them.
#[derive(Serialize)]
pub struct Call<'a> {
    #[serde(skip)]
    function: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pointer: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    alignment: Option<u64>,
    size: u64,
}

impl<'a> Call<'a> {
    pub fn new(function: &'a str, block: &Block) -> Self {
        let argument = block.argument;
        let mut call = Self {
            function,
            pointer: None,
            count: None,
            alignment: None,
            size: block.size,
        };
        match function {
            "calloc" => {
                call.count = Some(argument);
                call.size = block.size.checked_div(argument).unwrap_or_default();
            }
            "realloc" => call.pointer = Some(Address(argument)),
            "valloc" | "pvalloc" => {}
            _ => call.alignment = (argument != 0).then_some(argument),
        }
        call
    }
}

impl fmt::Display for Call<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { function, size, .. } = self;
        match (self.pointer, self.count, self.alignment) {
            (Some(Address(0)), ..) => write!(formatter, "{function}(NULL, {size})"),
            (Some(pointer), ..) => write!(formatter, "{function}({pointer}, {size})"),
            (_, Some(count), _) => write!(formatter, "{function}({count}, {size})"),
            (.., Some(alignment)) => match *function {
                "memalign" | "aligned_alloc" => {
                    write!(formatter, "{function}({alignment}, {size})")
                }
                "posix_memalign" => write!(formatter, "{function}(_, {alignment}, {size})"),
                _ => write!(formatter, "{function}({size}, alignment {alignment})"),
            },
            _ => write!(formatter, "{function}({size})"),
        }
    }
}

/// A string in JSON, where a number may lose its low bits.
#[derive(Clone, Copy)]
pub struct Address(pub u64);

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:#x}", self.0)
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
