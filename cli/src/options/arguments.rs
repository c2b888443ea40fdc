//! `-o` and `--preset`, and how they join the inherited options.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use super::{table, VARIABLE};
use crate::message::{Failure, Status};

#[derive(clap::Args)]
pub struct OptionArguments {
    /// Set an option; wins over the preset, MOAT_OPTIONS and any earlier -o
    #[arg(short = 'o', long = "option", value_name = "KEY=VALUE")]
    settings: Vec<OsString>,

    /// Start from a named set of defaults
    #[arg(long, value_name = "NAME", overrides_with = "preset")]
    preset: Option<String>,
}

impl OptionArguments {
    /// The checked text for `MOAT_OPTIONS`: what was inherited, the preset, then each `-o`.
    pub fn after(&self, inherited: Option<&OsStr>) -> Result<OsString, Failure> {
        self.between("", inherited, b"")
    }

    /// The same, after `defaults`, which those override, and before `last`, which overrides them.
    pub fn between(
        &self,
        defaults: &str,
        inherited: Option<&OsStr>,
        last: &[u8],
    ) -> Result<OsString, Failure> {
        let usage = |problem| Failure::new(Status::Usage, problem);
        let mut text = Vec::new();
        append(&mut text, defaults.as_bytes()).map_err(usage)?;
        append(&mut text, inherited.unwrap_or_default().as_bytes())
            .map_err(|problem| usage(format!("{VARIABLE}: {problem}")))?;
        if let Some(name) = &self.preset {
            let entry = format!("preset={}", name.replace(',', r"\,"));
            append(&mut text, entry.as_bytes()).map_err(usage)?;
        }
        for setting in &self.settings {
            append(&mut text, setting.as_bytes()).map_err(usage)?;
        }
        append(&mut text, last).map_err(usage)?;
        Ok(OsString::from_vec(text))
    }
}

fn append(text: &mut Vec<u8>, entries: &[u8]) -> Result<(), String> {
    if entries.is_empty() {
        return Ok(());
    }
    table::check(entries)?;
    if text.ends_with(br"\") {
        return Err(format!(
            "'{}' ends in a backslash, which would escape the comma before the next option",
            String::from_utf8_lossy(text)
        ));
    }
    if !text.is_empty() {
        text.push(b',');
    }
    text.extend_from_slice(entries);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trailing_backslash_cannot_swallow_the_next_option() {
        let mut text = br"key=value\".to_vec();
        let problem = append(&mut text, b"zero=free").unwrap_err();
        assert!(problem.contains("ends in a backslash"), "{problem}");
    }
}
