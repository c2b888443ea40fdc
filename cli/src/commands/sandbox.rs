//! `moat sandbox`: tools for calling a C library that is locked in a sandbox.

use crate::message::Failure;
use crate::sandbox::{self, Options};

const EXAMPLES: &str = "\
Examples:
  moat sandbox bind --header zlib.h --library /usr/lib/x86_64-linux-gnu/libz.so --out bound
  moat sandbox bind --header zlib/zlib.h --sources zlib --only 'inflate*' --out bound
  c++ -std=c++17 -Ibound main.cpp bound/libzlib_sandbox.a -lmoat_sandbox

Environment:
  CC             the native C compiler [default: cc]
  MOAT_WASM_CC   clang [default: clang-19, then clang]
  MOAT_WASM2C    wasm2c [default: on PATH, then wabt/bin/wasm2c beside this command]
  LIBCLANG_PATH  libclang's folder [default: that of clang's own libraries]

Exit status:
    0  the bindings were written; a function that cannot be bound is only a warning
    1  a header or a source did not compile, or nothing could be bound
    2  a bad option
  127  a tool is missing";

/// Lock a C library in a sandbox
#[derive(clap::Subcommand)]
pub enum Sandbox {
    /// Generate and build what C++ needs to call a C library in a sandbox
    ///
    /// Writes NAME_sandbox.hpp, with the library's functions and struct layouts, and
    /// libNAME_sandbox.a. Names each function of the headers that it cannot bind.
    #[command(verbatim_doc_comment, after_long_help = EXAMPLES)]
    Bind(Options),
}

impl Sandbox {
    pub fn execute(self) -> Result<u8, Failure> {
        super::occupy_standard_descriptors();
        let Self::Bind(options) = self;
        sandbox::bind(options).map(|()| 0)
    }
}
