//! What a command's processes left behind, and what it means when one left nothing.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use signal_hook::low_level::signal_name;

use super::viewer::{Viewer, LEAKED};
use crate::message::{self, Failure, Status};
use crate::recording::{Reader, Recorded};

/// Returns the exit status.
pub fn list_command(
    program: &OsStr,
    mut recorded: Recorded,
    mut viewer: Viewer,
) -> Result<u8, Failure> {
    // Whether the last file of each process has a whole snapshot; None if it has none at all.
    let programs = std::mem::take(&mut recorded.started);
    let mut outcomes = BTreeMap::from_iter(programs.keys().map(|&pid| (pid, None)));
    for path in &recorded.files {
        let snapshot = viewer.add(Reader::open(path)?)?.last();
        let is_whole = snapshot.map(|snapshot| snapshot.problem().is_none());
        outcomes.extend(pid_of(path).map(|pid| (pid, is_whole)));
    }
    let own = outcomes.remove(&recorded.pid).flatten();
    let (pid, cause, status) = (
        recorded.pid,
        cause_of_silence(&recorded),
        recorded.exit_code(),
    );
    drop(recorded);

    outcomes.retain(|_, outcome| outcome.is_none());
    viewer.add_missing(outcomes.len() as u64 + u64::from(own.is_none()));
    let has_leaked = viewer.list()?;
    for pid in outcomes.keys() {
        let name = match programs.get(pid).filter(|program| !program.is_empty()) {
            Some(program) => format!("{program} (process {pid})"),
            None => format!("process {pid}"),
        };
        message::say(&format!(
            "warning: {name} gave no listing: it was killed, has not finished, \
             or became a program that does not run on Moat, or another user's"
        ));
    }
    if own.is_none() {
        let program = program.to_string_lossy();
        message::say(&format!(
            "warning: {program} (process {pid}) gave no listing: {cause}"
        ));
    }
    Ok(match status {
        _ if has_leaked => LEAKED,
        // A check that did not happen must not pass.
        0 if own != Some(true) => Status::Failed as u8,
        status => status,
    })
}

/// Of PID.N.moat.
fn pid_of(path: &Path) -> Option<u32> {
    path.file_name()?.to_str()?.split('.').next()?.parse().ok()
}

fn cause_of_silence(recorded: &Recorded) -> String {
    match recorded.status.signal() {
        Some(signal) => format!(
            "it was killed by {}. For a program that never exits, use control=on and --pid",
            signal_name(signal).map_or(format!("signal {signal}"), str::to_owned)
        ),
        None if !recorded.is_on_moat => "it did not run on Moat".to_owned(),
        None => "it became a program that does not run on Moat, or another user's, \
                 or it left by a raw system call"
            .to_owned(),
    }
}
