//! The environment as the kernel passes it. `std::env` would drop entries that lack an `=`, and
//! `std::process::Command` would sort the rest.

use std::ffi::{c_char, CStr, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

extern "C" {
    static environ: *const *const c_char;
}

pub struct Environment {
    entries: Vec<OsString>,
}

impl Environment {
    pub fn inherited() -> Self {
        let mut entries = Vec::new();
        // SAFETY: `environ` is NULL or a NULL-terminated array of strings, and this program never
        // changes it.
        unsafe {
            let mut next = environ;
            while !next.is_null() && !(*next).is_null() {
                entries.push(OsStr::from_bytes(CStr::from_ptr(*next).to_bytes()).to_owned());
                next = next.add(1);
            }
        }
        Self { entries }
    }

    pub fn entries(&self) -> &[OsString] {
        &self.entries
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.entries.iter().find_map(|entry| value_of(entry, name))
    }

    /// Leaves exactly one entry for `name`: of several, `getenv` reads the first but the dynamic
    /// loader the last.
    pub fn set(&mut self, name: &str, value: &OsStr) {
        self.remove(name);
        let mut entry = OsString::from(format!("{name}="));
        entry.push(value);
        self.entries.push(entry);
    }

    pub fn remove(&mut self, name: &str) {
        self.entries.retain(|entry| value_of(entry, name).is_none());
    }
}

fn value_of<'a>(entry: &'a OsStr, name: &str) -> Option<&'a OsStr> {
    let rest = entry.as_bytes().strip_prefix(name.as_bytes())?;
    rest.strip_prefix(b"=").map(OsStr::from_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn setting_a_variable_replaces_its_duplicates_and_nothing_else() {
        let entries = ["Z=1", "A=1", "no sign", "AB=2", "A", "A=3"];
        let mut environment = Environment {
            entries: entries.map(OsString::from).to_vec(),
        };
        assert_eq!(environment.get("A").unwrap(), "1");
        environment.set("A", OsStr::new("4"));
        assert_eq!(
            environment.entries(),
            ["Z=1", "no sign", "AB=2", "A", "A=4"]
        );
    }
}
