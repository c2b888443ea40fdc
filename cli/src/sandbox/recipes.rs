//! Every flag that the compilers and linkers get.

use std::env::consts::ARCH;

use super::request::Request;
use super::tools::{Tools, WASM_TARGET};
use super::work::Work;

const NATIVE: &[&str] = &["-O2", "-fPIC"];

const WASM: &[&str] = &[
    WASM_TARGET,
    "-O2",
    "-mbulk-memory",
    "-msimd128",
    "-mmutable-globals",
    "-mexception-handling",
    "-mllvm",
    "-wasm-enable-sjlj",
];

/// Section groups are dissolved, since the host's linker must not merge those that turn local.
pub const NONE_LINK: &[&str] = &["-r", "-nostdlib", "-Wl,--force-group-allocation"];

pub const PROCESS_COMPILE: &[&str] = &["-D_GNU_SOURCE"];
pub const PROCESS_LINK: &[&str] = &["-pie", "-Wl,-z,now", "-Wl,-z,relro", "-Wl,--strip-debug"];
pub const PROCESS_LIBRARIES: &[&str] = &["-Wl,--as-needed", "-lm"];

/// With an -O here, clang would run whichever wasm-opt it finds.
pub const WASM_LINK: &[&str] = &[
    WASM_TARGET,
    "-mexec-model=reactor",
    "-Wl,--stack-first",
    "-Wl,-z,stack-size=262144",
    "-Wl,--export=__stack_pointer",
    "-Wl,--strip-debug",
];

pub const WASM2C: &[&str] = &["--enable-exceptions", "-n", "guest"];

/// For wasm2c's output, on top of the flags for native code. clang compiles it: gcc's code for
/// zlib was a tenth slower.
pub const GLUE: &[&str] = &[
    "-Wframe-larger-than=65536", // the host leaves this much room below the stack's limit
    "-Werror=frame-larger-than",
    "-ffp-contract=off",
    #[cfg(target_arch = "x86_64")]
    "-march=x86-64-v2", // with SSE2 alone, most shuffles go byte by byte
];

/// Joins the glue's sections of code. The guest's linker script follows.
pub const GLUE_LINK: &[&str] = &["-r", "-nostdlib", "-T"];

pub const GUEST_MACRO: &str = "-DMOAT_GUEST";

#[derive(Clone, Copy, PartialEq)]
pub enum Abi {
    Native,
    Wasm,
}

pub struct Recipes<'a> {
    pub request: &'a Request,
    pub tools: &'a Tools,
    pub work: &'a Work,
}

impl Recipes<'_> {
    /// For Moat's own part of the guest.
    pub fn guest(&self, abi: Abi) -> Vec<String> {
        let mut flags = self.target(abi);
        flags.push(format!("-DMOAT_NAME={}", self.request.name));
        flags.push(format!("-I{}", self.work.path("sandbox/guest")));
        flags.push(format!("-I{}", self.work.path("include")));
        flags
    }

    /// For the library's sources.
    pub fn sources(&self, abi: Abi) -> Vec<String> {
        let mut flags = self.target(abi);
        flags.extend_from_slice(&self.request.flags);
        flags.extend(self.library(abi));
        flags
    }

    /// For what includes the library's headers, which may be installed among the host's.
    pub fn headers(&self, abi: Abi) -> Vec<String> {
        let mut flags = self.target(abi);
        flags.extend(self.library(abi));
        flags.push(format!("-DMOAT_NAME={}", self.request.name));
        if abi == Abi::Wasm {
            flags.extend(host_folders().map(|folder| format!("-idirafter{folder}")));
        }
        flags
    }

    /// Debian's clang would look in /usr/include for what WebAssembly's libc lacks.
    fn target(&self, abi: Abi) -> Vec<String> {
        let fixed = if abi == Abi::Wasm { WASM } else { NATIVE };
        let mut flags = Vec::from_iter(fixed.iter().map(|flag| flag.to_string()));
        flags.push(GUEST_MACRO.to_owned());
        if abi == Abi::Wasm {
            flags.push("-nostdlibinc".to_owned());
            flags.push(format!(
                "-isystem{}",
                self.work.path("sandbox/guest/wasm/include")
            ));
            let libc = self.tools.wasi_headers.iter();
            flags.extend(libc.map(|folder| format!("-idirafter{folder}")));
        }
        flags
    }

    fn library(&self, abi: Abi) -> Vec<String> {
        let mut flags = Vec::new();
        for (name, value) in &self.request.definitions {
            flags.push(format!("-D{name}={value}"));
        }
        if abi == Abi::Wasm {
            flags.extend_from_slice(&self.request.wasm_flags);
        }
        for folder in &self.request.include_folders {
            let would_hide_libc = abi == Abi::Wasm && host_folders().contains(folder);
            let option = if would_hide_libc { "-idirafter" } else { "-I" };
            flags.push(format!("{option}{folder}"));
        }
        for folder in &self.request.source_folders {
            flags.push(format!("-iquote{folder}"));
        }
        flags
    }
}

fn host_folders() -> [String; 3] {
    [
        "/usr/local/include".to_owned(),
        format!("/usr/include/{ARCH}-linux-gnu"),
        "/usr/include".to_owned(),
    ]
}
