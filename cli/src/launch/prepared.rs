//! A command with all that it needs to run on Moat.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::{exec, Environment, Library};
use crate::message::{self, Failure};
use crate::options::{self, Config};
use crate::program;

pub struct Prepared<'a> {
    path: PathBuf,
    command: &'a [OsString],
    environment: Environment,
    /// False if Moat cannot be preloaded into it, which the user has been told.
    pub is_on_moat: bool,
}

impl<'a> Prepared<'a> {
    /// `options` turns the inherited `MOAT_OPTIONS` into the command's.
    pub fn new(
        command: &'a [OsString],
        options: impl FnOnce(Option<&OsStr>) -> Result<OsString, Failure>,
    ) -> Result<Self, Failure> {
        let mut environment = Environment::inherited();
        let options = options(environment.get(options::VARIABLE))?;
        if !options.is_empty() {
            environment.set(options::VARIABLE, &options);
        }

        let library = Library::find()?;
        let path = program::find(&command[0])?;
        let warning = program::examine(&path, library.architecture());
        if let Some(warning) = &warning {
            message::say(&warning.to_string());
        }
        let opts_out = Config::read(None, program::names(&path), Some(&options)).opts_out();
        if opts_out && warning.is_none() {
            let path = path.display();
            message::say(&format!(
                "warning: {path} opts out of Moat, with enabled=off"
            ));
        }
        match &warning {
            Some(warning) if warning.obstacle.rejects_library() => {
                Library::withhold(&mut environment)
            }
            _ => library.preload(&mut environment),
        }
        Ok(Self {
            path,
            command,
            environment,
            is_on_moat: warning.is_none() && !opts_out,
        })
    }

    /// Returns only if the program could not be started.
    pub fn exec(&self) -> Failure {
        exec(&self.path, self.command, &self.environment)
    }
}
