//! Finds the toolchain before any work starts, and says where to get what is missing.

use std::env;
use std::path::{Path, PathBuf};

use super::request::{BackEnd, Request};
use super::step::Tool;
use crate::message::{Failure, Status};

pub const WASM_TARGET: &str = "--target=wasm32-wasi";

/// The guest's glue stands in for this version's runtime.
const WASM2C_VERSION: &str = "1.0.40";
/// That release, as conda-forge builds it, calls itself by the number of the one before.
const WASM2C_ANSWERS: [&str; 2] = [WASM2C_VERSION, "1.0.39"];

pub struct Tools {
    pub compiler: Tool,
    pub archiver: Tool,
    pub objcopy: Tool,
    pub clang: Tool,
    /// Where clang keeps its own headers.
    pub clang_resources: String,
    /// The headers of WebAssembly's libc. They are of use even if that back end is not built.
    pub wasi_headers: Option<String>,
    pub wasm: Option<WasmTools>,
}

pub struct WasmTools {
    pub objdump: Tool,
    pub wasm2c: Tool,
    pub runtime_headers: String,
}

impl Tools {
    pub fn find(request: &Request) -> Result<Self, Failure> {
        let clang = chosen("MOAT_WASM_CC", &["clang-19", "clang"], "clang-19")?;
        let clang_resources = clang
            .ask(&["-print-resource-dir"])
            .ok_or_else(|| missing(format!("{} is not clang. Set MOAT_WASM_CC", clang.0[0])))?;
        let wasi_headers = wasi_headers(&clang);
        let wasm = request.builds(BackEnd::Wasm).then(|| {
            WasmTools::find(&clang, wasi_headers.is_some()).map_err(|failure| {
                let other_way = "Or do without wasm: --back-ends none,process";
                missing(format!("{}. {other_way}", failure.message))
            })
        });
        Ok(Self {
            compiler: chosen("CC", &["cc"], "gcc")?,
            archiver: first_of(&["ar"], "binutils")?,
            objcopy: first_of(&["objcopy"], "binutils")?,
            wasm: wasm.transpose()?,
            clang,
            clang_resources,
            wasi_headers,
        })
    }
}

impl WasmTools {
    fn find(clang: &Tool, has_libc: bool) -> Result<Self, Failure> {
        if !has_libc {
            return Err(not_installed("WebAssembly's libc", "wasi-libc"));
        }
        let linker = clang
            .ask(&[WASM_TARGET, "-print-prog-name=wasm-ld"])
            .unwrap_or_default();
        first_of(&["wasm-ld-19", &linker, "wasm-ld"], "lld-19")?;
        let wasm2c = wasm2c()?;
        let prefix = wasm2c.ancestors().nth(2).unwrap_or(Path::new("/"));
        let runtime_headers = prefix.join("include").to_string_lossy().into_owned();
        if !Path::new(&runtime_headers).join("wasm-rt.h").is_file() {
            let message = format!("wasm2c's header wasm-rt.h is not in {runtime_headers}");
            return Err(missing(message));
        }
        Ok(Self {
            objdump: tool_at(&wasm2c.with_file_name("wasm-objdump")),
            wasm2c: tool_at(&wasm2c),
            runtime_headers,
        })
    }
}

fn missing(message: String) -> Failure {
    Failure::new(Status::NotFound, message)
}

pub fn not_installed(what: &str, package: &str) -> Failure {
    missing(format!(
        "{what} was not found. Install the package {package}"
    ))
}

fn tool_at(path: &Path) -> Tool {
    Tool(vec![path.to_string_lossy().into_owned()])
}

/// The result is absolute, since one step runs in another folder.
fn locate(program: &str) -> Option<PathBuf> {
    let path = crate::program::find(program.as_ref()).ok()?;
    Some(env::current_dir().ok()?.join(path))
}

fn first_of(programs: &[&str], package: &str) -> Result<Tool, Failure> {
    let found = programs.iter().find_map(|program| locate(program));
    found
        .map(|path| tool_at(&path))
        .ok_or_else(|| not_installed(programs[0], package))
}

fn setting(variable: &str) -> Option<String> {
    env::var(variable)
        .ok()
        .filter(|value| !value.trim().is_empty())
}

/// The variable may hold a path with spaces, or a program and its arguments.
fn chosen(variable: &str, defaults: &[&str], package: &str) -> Result<Tool, Failure> {
    let Some(value) = setting(variable) else {
        return first_of(defaults, package);
    };
    if let Some(path) = locate(&value) {
        return Ok(tool_at(&path));
    }
    let mut words = value.split_whitespace();
    let program = words.next().and_then(locate);
    let program = program.ok_or_else(|| missing(format!("{variable}={value}: no such program")))?;
    let mut tool = tool_at(&program);
    tool.0.extend(words.map(str::to_owned));
    Ok(tool)
}

fn wasi_headers(clang: &Tool) -> Option<String> {
    let listing = clang.ask(&[WASM_TARGET, "-E", "-v", "-xc", "/dev/null"])?;
    let mut folders = listing.lines().filter_map(|line| line.strip_prefix(' '));
    let folder = folders.find(|folder| Path::new(folder).join("wasi/api.h").is_file())?;
    Some(folder.to_owned())
}

fn wasm2c() -> Result<PathBuf, Failure> {
    let beside_command = env::current_exe().map(|path| path.with_file_name("wabt/bin/wasm2c"));
    let (mut problem, candidates) = match setting("MOAT_WASM2C") {
        Some(value) => (
            format!("MOAT_WASM2C={value}: no such program"),
            [locate(&value), None],
        ),
        None => (
            "wasm2c was not found".to_owned(),
            [locate("wasm2c"), beside_command.ok()],
        ),
    };
    let paths = candidates.into_iter().flatten();
    for path in paths.filter_map(|path| path.canonicalize().ok()) {
        let answer = tool_at(&path).ask(&["--version"]).unwrap_or_default();
        let version = answer.split_whitespace().next().unwrap_or("unknown");
        if WASM2C_ANSWERS.contains(&version) {
            return Ok(path);
        }
        problem = format!("the version of {} is {version}", path.display());
    }
    Err(missing(format!(
        "{problem}. Get wasm2c {WASM2C_VERSION} with `micromamba create -p DIR -c conda-forge \
         wabt={WASM2C_VERSION}`, and set MOAT_WASM2C=DIR/bin/wasm2c"
    )))
}
