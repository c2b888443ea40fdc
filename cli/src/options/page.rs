//! Keeps the tables of docs/options.md equal to the library's own.

use std::{env, fs};

use super::table;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/options.md");
const REGENERATE: &str = "MOAT_UPDATE_DOCS=1 cargo test --release --manifest-path cli/Cargo.toml \
                          --target-dir build/cargo --lib options_page";

fn row(cells: &[&str]) -> String {
    let escape = |cell: &&str| cell.replace('|', r"\|").replace('<', "&lt;");
    let cells: Vec<String> = cells.iter().map(escape).collect();
    format!("| {} |\n", cells.join(" | "))
}

fn code(text: &str) -> String {
    format!("`{text}`")
}

fn keys_table() -> String {
    let mut text = String::from("| key | values | default | meaning |\n|---|---|---|---|\n");
    for option in table::options() {
        text += &row(&[
            &code(option.key.as_str()),
            option.values.as_str(),
            &code(option.initial.as_str()),
            option.help.as_str(),
        ]);
    }
    text
}

fn presets_table() -> String {
    let mut text = String::from("| preset | sets | meaning |\n|---|---|---|\n");
    for preset in table::presets() {
        let settings = preset.settings.as_str().split_terminator(',');
        let settings: Vec<String> = settings.map(code).collect();
        text += &row(&[
            &code(preset.name.as_str()),
            &settings.join(", "),
            preset.help.as_str(),
        ]);
    }
    text
}

fn with_table(page: &str, name: &str, table: &str) -> String {
    let begin = format!("<!-- begin generated {name} -->\n");
    let end = format!("<!-- end generated {name} -->\n");
    let (before, rest) = page.split_once(&begin).expect("the opening marker");
    let (_, after) = rest.split_once(&end).expect("the closing marker");
    format!("{before}{begin}\n{table}\n{end}{after}")
}

#[test]
fn options_page_matches_the_option_table() {
    let page = fs::read_to_string(PAGE).unwrap();
    let current = with_table(&page, "keys", &keys_table());
    let current = with_table(&current, "presets", &presets_table());
    if env::var_os("MOAT_UPDATE_DOCS").is_some() {
        fs::write(PAGE, &current).unwrap();
    }
    assert!(
        fs::read_to_string(PAGE).unwrap() == current,
        "docs/options.md is stale. Regenerate it from the top folder with:\n  {REGENERATE}"
    );
}
