//! `moat cc` and `moat c++`: become clang, with the checks.

use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;

use crate::compile::{self, Language};
use crate::message::{reason, Failure, Status};

const HELP: &str = "\
Takes clang's arguments, and these:
  -fmoat-checks=all|writes   what is checked; all by default
  -fmoat-ignorelist=FILE     functions and files to leave unchecked, as fun:NAME and src:PATH

Examples:
  moat cc -O2 -g server.c -o server
  make CC=\"moat cc\" CXX=\"moat c++\"

MOAT_CLANG and MOAT_CLANGXX name another clang 19 than the one in PATH.";

#[derive(clap::Args)]
#[command(disable_help_flag = true, after_help = HELP)]
pub struct Compile {
    #[arg(
        value_name = "ARG",
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    arguments: Vec<OsString>,
}

impl Compile {
    pub fn execute(self, language: Language) -> Result<Infallible, Failure> {
        if self.arguments == ["--help"] {
            println!("Compiles with every access checked.\n\n{HELP}\n");
        }
        let mut command = compile::command(language, self.arguments)?;
        let error = command.exec();
        let program = command.get_program().to_string_lossy();
        let message = format!("cannot run {program}: {}", reason(&error));
        Err(Failure::new(Status::CannotExecute, message))
    }
}
