//! `moat config`: check the config file, and show what it gives a program.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::message::{self, Failure};
use crate::options::Config;
use crate::program;

const EXAMPLES: &str = "\
Examples:
  moat config
  moat config nginx
  moat config --file new.conf /usr/sbin/nginx

Exit status:
  0  the file is good, or none is named and there is no /etc/moat.conf
  1  it has a bad line, or cannot be read
  2  a bad option";

/// Check the config file, and show the options that it gives a program
///
/// Names each bad line of every section, and prints KEY=VALUE for each key that is set.
#[derive(clap::Args)]
#[command(verbatim_doc_comment, after_long_help = EXAMPLES)]
pub struct Check {
    /// The file [default: MOAT_CONFIG, or else /etc/moat.conf]
    #[arg(long)]
    file: Option<PathBuf>,

    /// A program's name or path [default: one that no section names]
    program: Option<OsString>,
}

impl Check {
    pub fn execute(self) -> Result<u8, Failure> {
        let find = |name: OsString| program::find(&name).unwrap_or(name.into());
        let names = self.program.map(|name| program::names(&find(name)));
        let config = Config::read(self.file, names.unwrap_or_default(), None);
        for problem in &config.problems {
            message::say(problem);
        }
        let lines = config.settings.iter();
        message::print_lines(lines.map(|line| message::escape_controls(line)))?;
        Ok(u8::from(!config.problems.is_empty()))
    }
}
