//! The environment of a run, as changes to the one inherited.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use super::results::Allocator;
use super::suite::Workload;
use crate::options;

/// Variables that begin so are not inherited, so that none tunes one side by accident.
const ALLOCATOR_SETTINGS: [&str; 11] = [
    "LD_PRELOAD",
    "LD_DEBUG",
    "GLIBC_TUNABLES",
    "MALLOC_",
    "JE_MALLOC_",
    "TCMALLOC_",
    "MIMALLOC_",
    "SCUDO_",
    "GWP_ASAN_",
    "MOAT_OPTIONS",
    "MOAT_CONFIG",
];

/// In order. `None` removes a variable.
pub type Changes = Vec<(OsString, Option<OsString>)>;

pub fn set(name: &str, value: impl Into<OsString>) -> (OsString, Option<OsString>) {
    (name.into(), Some(value.into()))
}

pub fn of_workload(workload: &Workload, directory: &Path) -> Changes {
    let tunes = |name: &OsString| {
        let name = name.to_string_lossy();
        ALLOCATOR_SETTINGS
            .iter()
            .any(|start| name.starts_with(start))
    };
    let inherited = env::vars_os().map(|(name, _)| name);
    let mut changes: Changes = inherited.filter(tunes).map(|name| (name, None)).collect();
    // Or /etc/moat.conf would tune Moat.
    changes.push(set(options::config::VARIABLE, "/dev/null"));
    changes.push(set("PWD", directory));
    changes.extend(workload.env.iter().map(|(name, value)| set(name, value)));
    changes
}

pub fn of_allocator(allocator: &Allocator, workload: &Workload) -> Changes {
    let mut changes = Changes::new();
    changes.extend(allocator.env.iter().map(|(name, value)| set(name, value)));
    changes.extend(allocator.library.iter().map(|path| set("LD_PRELOAD", path)));
    let layers = [
        workload.env.get(options::VARIABLE),
        allocator.env.get(options::VARIABLE),
        allocator.options.as_ref(),
    ];
    let layers = layers.into_iter().flatten().map(String::as_str);
    let layers: Vec<&str> = layers.filter(|text| !text.is_empty()).collect();
    if !layers.is_empty() {
        changes.push(set(options::VARIABLE, layers.join(",")));
    }
    changes
}
