//! The man pages and shell completions that `make install` puts in place.

use std::fs;
use std::io;
use std::path::Path;

use clap::Command;
use clap_complete::Shell;
use clap_mangen::roff::{bold, roman, Roff};

use crate::options;

const CONFIG_FORMAT: &str = "\
Each line is key = value, or several with commas between them. Lines before the first section \
apply to every program. [NAME] or [NAME, NAME] starts a section for the programs of that file \
name, or of that whole path if NAME has a slash; * and ? are wildcards. A # that starts a line or \
follows a blank starts a comment. Later lines win, and MOAT_OPTIONS wins over them all. A bad line \
is named on standard error and left out. MOAT_CONFIG names another file, or none if it is empty.";

const CONFIG_EXAMPLE: [&str; 7] = [
    "report = syslog",
    "",
    "[nginx]",
    "preset = strict",
    "",
    "[/opt/legacy/*]",
    "enabled = off",
];

/// Writes the files as they lie under `share`.
pub fn write(command: Command, share: &Path) -> io::Result<()> {
    let save = |name: &str, contents: &[u8]| {
        let path = share.join(name);
        fs::create_dir_all(path.parent().unwrap_or(share))?;
        fs::write(path, contents)
    };
    for (shell, name) in [
        (Shell::Bash, "bash-completion/completions/moat"),
        (Shell::Zsh, "zsh/site-functions/_moat"),
        (Shell::Fish, "fish/vendor_completions.d/moat.fish"),
    ] {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command.clone(), "moat", &mut script);
        save(name, &script)?;
    }
    save("man/man5/moat.conf.5", config_page().render().as_bytes())?;
    fs::create_dir_all(share.join("man/man1"))?;
    clap_mangen::generate_to(command, share.join("man/man1"))
}

fn config_page() -> Roff {
    let mut page = Roff::new();
    page.control("TH", ["moat.conf", "5"]);
    page.control("SH", ["NAME"]);
    page.text([roman("moat.conf - options for programs that run on Moat")]);
    page.control("SH", ["DESCRIPTION"]);
    page.text([
        bold("/etc/moat.conf"),
        roman(" is read by each program on Moat as it starts."),
    ]);
    page.text([roman(CONFIG_FORMAT)]);
    page.control("SH", ["EXAMPLE"]).control("nf", []);
    for line in CONFIG_EXAMPLE {
        page.text([roman(line)]);
    }
    page.control("fi", []).control("SH", ["KEYS"]);
    for option in options::table::options() {
        let (values, initial) = (option.values.as_str(), option.initial.as_str());
        let choices = roman(format!(": {values} (default: {initial})"));
        page.control("TP", [])
            .text([bold(option.key.as_str()), choices]);
        page.text([roman(option.help.as_str())]);
    }
    page.control("SH", ["SEE ALSO"]);
    page.text([roman("moat-config(1), moat-run(1), moat-status(1)")]);
    page
}
