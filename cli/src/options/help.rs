//! The keys and presets as `--help` shows them.

use super::table;

/// Descriptions line up with those that clap prints for flags.
const INDENT: &str = "          ";
const LINE_WIDTH: usize = 90;

pub fn help() -> String {
    let mut text = String::from("Keys for -o and MOAT_OPTIONS:\n");
    for option in table::options() {
        text += &format!(
            "  {}: {} [default: {}]\n",
            option.key.as_str(),
            option.values.as_str(),
            option.initial.as_str()
        );
        text += &paragraph(option.help.as_str());
    }
    text += "\nPresets:\n";
    for preset in table::presets() {
        text += &match preset.settings.as_str() {
            "" => format!("  {}\n", preset.name.as_str()),
            settings => format!("  {}: {settings}\n", preset.name.as_str()),
        };
        text += &paragraph(preset.help.as_str());
    }
    text
}

fn paragraph(words: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= LINE_WIDTH => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(format!("{INDENT}{word}")),
        }
    }
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn help_shows_every_key_with_its_default_and_every_preset() {
        let help = help();
        assert!(table::options().count() > 0 && table::presets().count() > 0);
        for option in table::options() {
            let start = format!("  {}: ", option.key.as_str());
            let end = format!("[default: {}]", option.initial.as_str());
            let shown = |line: &str| line.starts_with(&start) && line.ends_with(&end);
            assert!(help.lines().any(shown), "{start} is missing from\n{help}");
        }
        for preset in table::presets() {
            assert!(help.contains(&format!("\n  {}", preset.name.as_str())));
        }
    }

    #[test]
    fn a_long_description_wraps_and_loses_no_word() {
        let words = "canary ".repeat(40);
        let wrapped = paragraph(&words);
        assert!(wrapped.lines().all(|line| line.len() <= LINE_WIDTH));
        assert!(wrapped.split_whitespace().eq(words.split_whitespace()));
    }
}
