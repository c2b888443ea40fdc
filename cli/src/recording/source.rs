//! The arguments that say which calls to show: those of a command, or saved ones.

use std::ffi::OsString;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::framing::{failure, join};
use super::playback::{Input, Playback};
use super::run::{prepare, run, run_into, Recorded};
use super::{folder, Stacks};
use crate::message::{self, reason, Failure, Status};
use crate::options::OptionArguments;

#[derive(clap::Args)]
pub struct Source {
    /// Keep the recording in this folder, which is made if need be
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,

    /// Replace an earlier recording in that folder
    #[arg(long, requires = "save")]
    overwrite: bool,

    #[command(flatten)]
    options: OptionArguments,

    /// Also look here for debug files: a .build-id tree, or files of any name [repeatable]
    #[arg(long = "debug-dir", value_name = "DIR")]
    debug_folders: Vec<PathBuf>,

    /// Folders from --save, or files from them; - is standard input
    #[arg(
        value_name = "SAVED",
        required_unless_present = "command",
        conflicts_with_all = ["command", "save", "overwrite", "settings", "preset"]
    )]
    saved: Vec<PathBuf>,

    /// The program and its arguments
    #[arg(value_name = "CMD", last = true)]
    command: Vec<OsString>,
}

impl Source {
    pub fn is_saving(&self) -> bool {
        self.save.is_some()
    }

    /// Runs the command, if there is one, and gives its exit status too. See [`run`].
    pub fn open(&self, defaults: &str, kind: &str) -> Result<(Playback, u8), Failure> {
        for folder in &self.debug_folders {
            fs::read_dir(folder).map_err(|error| {
                let message = format!("--debug-dir {}: {}", folder.display(), reason(&error));
                Failure::new(Status::Usage, message)
            })?;
        }
        let (inputs, status) = match &self.save {
            _ if self.command.is_empty() => (self.saved_inputs()?, 0),
            Some(folder) => self.run_and_save(folder, defaults, kind)?,
            None => self.run_and_discard(defaults, kind)?,
        };
        let stacks = Stacks::new(&self.debug_folders);
        Ok((Playback::new(inputs, stacks), status))
    }

    fn saved_inputs(&self) -> Result<Vec<Input>, Failure> {
        let mut inputs = Vec::new();
        for path in &self.saved {
            inputs.extend(inputs_at(path).map_err(|error| failure(path, &error))?);
        }
        Ok(inputs)
    }

    fn run_and_save(
        &self,
        folder: &Path,
        defaults: &str,
        kind: &str,
    ) -> Result<(Vec<Input>, u8), Failure> {
        let absolute = match folder.is_absolute() {
            true => folder.to_owned(),
            false => (env::current_dir().map_err(|error| failure(folder, &error))?).join(folder),
        };
        // In this order, a command that is not found costs no earlier recording.
        let command = prepare(&self.command, &self.options, defaults, kind, &absolute)?;
        let _lock = folder::claim(folder, self.overwrite)?;
        let recorded = not_empty(run_into(&command, &absolute)?)?;
        message::say(&format!("the recording is in {}", folder.display()));
        let inputs = recorded.files.iter().cloned().map(Input::Path);
        Ok((inputs.collect(), recorded.exit_code()))
    }

    /// The calls move to a file without a name, which goes however this process ends.
    fn run_and_discard(&self, defaults: &str, kind: &str) -> Result<(Vec<Input>, u8), Failure> {
        let recorded = not_empty(run(&self.command, &self.options, defaults, kind)?)?;
        let name = env::temp_dir();
        let mut file = tempfile::tempfile().map_err(|error| failure(&name, &error))?;
        join(&recorded.files, &file, &name)?;
        file.rewind().map_err(|error| failure(&name, &error))?;
        let input = Input::Stream(Box::new(file), "the recording");
        Ok((vec![input], recorded.exit_code()))
    }
}

fn not_empty(recorded: Recorded) -> Result<Recorded, Failure> {
    if !recorded.files.is_empty() {
        return Ok(recorded);
    }
    let cause = match recorded.is_on_moat {
        true => "the command ended before its first record, or has a malloc of its own",
        false => "the command did not run on Moat",
    };
    let status = recorded.exit_code();
    let message = format!("nothing was recorded: {cause}; its status was {status}");
    Err(Failure::new(Status::Failed, message))
}

fn inputs_at(path: &Path) -> io::Result<Vec<Input>> {
    if path == Path::new("-") {
        return Ok(vec![Input::Stream(Box::new(io::stdin()), "standard input")]);
    }
    let found = path.metadata().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            io::Error::other("no such recording; to run a command, put -- before it")
        }
        _ => error,
    })?;
    if !found.is_dir() {
        return Ok(vec![Input::Path(path.to_owned())]);
    }
    let files = folder::recordings(path, None)?;
    if files.is_empty() {
        return Err(io::Error::other("this folder holds no recording"));
    }
    Ok(files.into_iter().map(Input::Path).collect())
}
