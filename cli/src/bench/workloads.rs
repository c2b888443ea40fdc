//! Which workloads race, and whether they can.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::suite::Workload;
use crate::message::{reason, Failure, Status};
use crate::program;

/// The command after `--`, which runs where the user is.
pub fn of_command(command: Vec<OsString>) -> Result<Workload, Failure> {
    let directory = env::current_dir().map_err(|error| {
        Failure::new(
            Status::Failed,
            format!("cannot find the current folder: {}", reason(&error)),
        )
    })?;
    let name = Path::new(&command[0]).file_name().unwrap_or_default();
    Ok(Workload {
        name: name.to_string_lossy().into_owned(),
        command,
        directory: Some(directory),
        compare_output: true,
        ..Workload::default()
    })
}

/// `wanted` has names of workloads and of groups. None means all.
pub fn choose(mut workloads: Vec<Workload>, wanted: &[String]) -> Result<Vec<Workload>, Failure> {
    let is_named = |workload: &Workload, name: &str| {
        workload.name == name.trim() || workload.group.as_deref() == Some(name.trim())
    };
    for name in wanted {
        if !workloads.iter().any(|workload| is_named(workload, name)) {
            let mut names: Vec<&str> = workloads
                .iter()
                .filter_map(|each| each.group.as_deref())
                .collect();
            names.sort_unstable();
            names.dedup();
            names.extend(workloads.iter().map(|workload| &*workload.name));
            let message = format!(
                "-w: nothing is named '{name}'; the suite has {}",
                names.join(", ")
            );
            return Err(Failure::new(Status::Usage, message));
        }
    }
    workloads
        .retain(|workload| wanted.is_empty() || wanted.iter().any(|name| is_named(workload, name)));
    for workload in &workloads {
        check(workload)?;
    }
    Ok(workloads)
}

fn check(workload: &Workload) -> Result<(), Failure> {
    let placed = |origin: &Option<String>, failure: Failure| match origin {
        Some(origin) => Failure::new(
            failure.status,
            format!("{origin}: {}: {}", workload.name, failure.message),
        ),
        None => failure,
    };
    let refuse = |origin, key: &str, path: &Path, why: &str| {
        let message = format!("{key}: {}: {why}", path.display());
        placed(origin, Failure::new(Status::Usage, message))
    };
    if let Some(path) = &workload.directory {
        let origin = &workload.directory_origin;
        fs::metadata(path.join("."))
            .map_err(|error| refuse(origin, "directory", path, &reason(&error)))?;
    }
    if let Some(path) = &workload.stdin {
        let origin = &workload.stdin_origin;
        if path.exists() && !path.is_file() {
            let why = "it must be a regular file, so that every run reads the same";
            return Err(refuse(origin, "stdin", path, why));
        }
        File::open(path).map_err(|error| refuse(origin, "stdin", path, &reason(&error)))?;
    }
    for command in [&workload.command]
        .into_iter()
        .chain(&workload.client)
        .chain(&workload.floor)
    {
        find(workload, &command[0]).map_err(|failure| placed(&workload.origin, failure))?;
    }
    Ok(())
}

/// The absolute path of one of the workload's programs.
pub fn find(workload: &Workload, name: &OsStr) -> Result<PathBuf, Failure> {
    let path = Path::new(name);
    if !name.as_bytes().contains(&b'/') {
        let found = match workload.env.get("PATH") {
            Some(folders) => find_in(folders, name)?,
            None => program::find(name)?,
        };
        return Ok(env::current_dir().unwrap_or_default().join(found));
    }
    match &workload.directory {
        Some(directory) => program::find(directory.join(path).as_os_str()),
        None if path.is_absolute() => program::find(name),
        None => Err(Failure::new(
            Status::NotFound,
            format!(
                "{0}: a workload runs in an empty folder; write {{suite}}/{0}",
                path.display()
            ),
        )),
    }
}

fn find_in(folders: &str, name: &OsStr) -> Result<PathBuf, Failure> {
    let mut paths = env::split_paths(folders).map(|folder| folder.join(name));
    paths
        .find_map(|path| program::find(path.as_os_str()).ok())
        .ok_or_else(|| {
            let message = format!("{}: command not found in {folders}", name.to_string_lossy());
            Failure::new(Status::NotFound, message)
        })
}
