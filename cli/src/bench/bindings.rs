//! Who really served `malloc`, from the log that the loader writes under `LD_DEBUG=bindings`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

pub const LIBC: &str = "libc.so.6";
const FUNCTIONS: [&str; 4] = ["malloc", "calloc", "realloc", "free"];

#[derive(Debug, Eq, Ord, PartialEq, PartialOrd)]
struct Binding {
    user: String,
    server: String,
    function: String,
    /// The loader's own look-ups ask for a version, and `dlsym` does not.
    has_version: bool,
}

/// `folder` has a log for each process. `library` is `None` for glibc. Says what is wrong, if
/// anything is.
pub fn check(folder: &Path, library: Option<&str>) -> io::Result<Option<String>> {
    let mut bindings = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        for line in BufReader::new(File::open(entry?.path())?).split(b'\n') {
            bindings.extend(parse(&String::from_utf8_lossy(&line?)));
        }
    }
    Ok(judge(&bindings, library))
}

/// Threads may leave more than one entry on a line.
fn parse(line: &str) -> impl Iterator<Item = Binding> + '_ {
    line.split("binding file ").skip(1).filter_map(|entry| {
        let (files, symbol) = entry.split_once(": normal symbol `")?;
        let (function, rest) = symbol.split_once('\'')?;
        if !FUNCTIONS.contains(&function) {
            return None;
        }
        let (user, server) = files.split_once("] to ")?;
        Some(Binding {
            user: user.rsplit_once(" [")?.0.to_owned(),
            server: server.rsplit_once(" [")?.0.to_owned(),
            function: function.to_owned(),
            has_version: rest.starts_with(" ["),
        })
    })
}

fn judge(bindings: &BTreeSet<Binding>, library: Option<&str>) -> Option<String> {
    let is_expected = |file: &str| library.map_or(file_name(file) == LIBC, |path| path == file);
    let strangers: BTreeSet<&str> = bindings
        .iter()
        .filter(|binding| !is_expected(&binding.server))
        // An allocator may look up the next malloc for itself.
        .filter(|binding| !is_expected(&binding.user))
        .filter(|binding| !is_stub(binding, bindings))
        .map(|binding| file_name(&binding.server))
        .collect();
    if !strangers.is_empty() {
        Some(format!(
            "served by {}",
            Vec::from_iter(strangers).join(", ")
        ))
    } else if bindings.iter().any(|binding| is_expected(&binding.server)) {
        None
    } else {
        Some("the loader bound none: a static, setuid or non-glibc program".to_owned())
    }
}

/// A program that is not position independent lends libraries its own stub, which is in turn
/// bound to the real function.
fn is_stub(binding: &Binding, all: &BTreeSet<Binding>) -> bool {
    let leads_on = |next: &Binding| {
        (&next.user, &next.function) == (&binding.server, &binding.function)
            && next.server != next.user
            && next.has_version
    };
    !file_name(&binding.server).contains(".so") && all.iter().any(leads_on)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GLIBC: &str = "/lib/libc.so.6";
    const MINE: &str = "/lib/mine.so";
    const VERSION: &str = " [GLIBC_2.2.5]";

    fn line((user, server, version): &(&str, &str, &str)) -> String {
        format!("  71:\tbinding file {user} [0] to {server} [0]: normal symbol `malloc'{version}")
    }

    fn verdict(entries: &[(&str, &str, &str)]) -> Option<String> {
        let log: String = entries.iter().map(line).collect();
        judge(&parse(&log).collect(), Some(MINE))
    }

    #[test]
    fn a_stub_and_an_allocators_own_look_up_are_not_servers() {
        let log = [
            (GLIBC, "cc1", VERSION),
            ("cc1", MINE, VERSION),
            (MINE, GLIBC, ""),
        ];
        assert_eq!(verdict(&log), None);
    }

    #[test]
    fn a_programs_own_malloc_is_no_stub_though_it_looks_up_the_next() {
        let log = [
            ("sh", MINE, VERSION),
            (GLIBC, "./own", VERSION),
            ("./own", MINE, ""),
        ];
        assert_eq!(verdict(&log).unwrap(), "served by own");
    }

    #[test]
    fn a_child_that_lost_the_preload_is_noticed() {
        let log = [
            ("sh", MINE, VERSION),
            (GLIBC, MINE, VERSION),
            ("child", GLIBC, VERSION),
        ];
        assert_eq!(verdict(&log).unwrap(), "served by libc.so.6");
    }

    #[test]
    fn a_mutated_log_passes_only_if_it_names_the_library() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..5000 {
            let log = super::super::mutate(&line(&("sh", MINE, VERSION)), &mut random);
            assert!(judge(&parse(&log).collect(), Some(MINE)).is_some() || log.contains(MINE));
        }
    }
}
