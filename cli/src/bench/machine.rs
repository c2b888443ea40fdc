//! The facts about a machine that a result depends on.

use std::ffi::CStr;
use std::{env, fs, thread};

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Machine {
    processor: String,
    architecture: String,
    cores: usize,
    memory_bytes: u64,
    kernel: String,
    glibc: String,
    transparent_huge_pages: String,
}

impl Machine {
    pub fn this() -> Self {
        let read = |path| fs::read_to_string(path).unwrap_or_default();
        let memory = field(&read("/proc/meminfo"), "MemTotal");
        let memory_kib: u64 = memory.trim_end_matches(" kB").parse().unwrap_or(0);
        let modes = read("/sys/kernel/mm/transparent_hugepage/enabled");
        // SAFETY: the result is a string constant in glibc.
        let glibc = unsafe { CStr::from_ptr(libc::gnu_get_libc_version()) };
        Self {
            processor: field(&read("/proc/cpuinfo"), "model name"),
            architecture: env::consts::ARCH.to_owned(),
            cores: cores(),
            memory_bytes: memory_kib * 1024,
            kernel: read("/proc/sys/kernel/osrelease").trim().to_owned(),
            glibc: glibc.to_string_lossy().into_owned(),
            transparent_huge_pages: modes.split(['[', ']']).nth(1).unwrap_or("").to_owned(),
        }
    }

    /// Names and values, as people read them.
    pub fn facts(&self) -> [(&'static str, String); 7] {
        let known = |text: &str| if text.is_empty() { "unknown" } else { text }.to_owned();
        // Whole gibibytes, because the total moves a little from boot to boot.
        let memory = format!("{:.0} GiB", self.memory_bytes as f64 / f64::from(1 << 30));
        [
            ("processor", known(&self.processor)),
            ("architecture", known(&self.architecture)),
            ("cores", self.cores.to_string()),
            ("memory", memory),
            ("kernel", known(&self.kernel)),
            ("glibc", known(&self.glibc)),
            (
                "transparent huge pages",
                known(&self.transparent_huge_pages),
            ),
        ]
    }
}

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

fn field(text: &str, name: &str) -> String {
    let mut pairs = text.lines().filter_map(|line| line.split_once(':'));
    let found = pairs.find(|(key, _)| key.trim() == name);
    found.map_or("", |(_, value)| value.trim()).to_owned()
}
