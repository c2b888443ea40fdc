//! Seeing a command, and its client if it has one, through to the end.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{kill_process_group, waitid, Pid, Signal, WaitId, WaitIdOptions};

use super::results::{Memory, Outcome};
use crate::message::reason;
use crate::watch::{self, Event, Launch, Pace, Watch};

pub const SAMPLE_INTERVAL: Duration = Duration::from_millis(10);

/// An outcome other than `Ok`, and its detail.
pub type Mishap = (Outcome, String);

pub struct Ended {
    pub usage: watch::Outcome,
    pub memory: Memory,
    pub mishap: Option<Mishap>,
}

/// Nothing that the command started is left running, nor anything in the client's process group.
pub fn run(launch: Launch, client: Option<Command>, timeout: Duration) -> Result<Ended, Mishap> {
    let mut watch = Watch::start(launch, Pace::Memory(SAMPLE_INTERVAL))
        .map_err(|failure| (Outcome::NotStarted, failure.message))?;
    let deadline = Instant::now() + timeout;
    let mut samples = Vec::new();
    let (client, mut mishap) = match client.map(Client::start).transpose() {
        Ok(client) => (client, None),
        Err(mishap) => (None, Some(mishap)),
    };
    let timed_out = |whom| {
        (
            Outcome::Timeout,
            format!("{whom} after {} s", timeout.as_secs_f64()),
        )
    };
    while mishap.is_none() {
        match watch.wait() {
            Event::Sample(sample) => fill(&mut samples, sample.seconds, sample.rss_bytes),
            Event::Interrupted(_) | Event::Ended => break,
        }
        mishap = client.as_ref().and_then(Client::failure);
        if Instant::now() >= deadline {
            mishap.get_or_insert(timed_out("killed"));
        }
    }
    if matches!(mishap, Some((Outcome::ClientFailed, _))) {
        await_crash(&mut watch);
    }
    let usage = watch.outcome();
    watch.kill();
    if let Some(bytes) = usage.final_rss_bytes {
        fill(&mut samples, usage.wall_seconds, bytes);
    }

    // The command's own end says more than the broken connection that its client saw.
    let mut mishap = match usage.status {
        Some(status) => failure(status).or(mishap),
        None => mishap.or(Some((Outcome::Failed, "its end was not seen".to_owned()))),
    };
    if let (Some(client), None) = (&client, &mishap) {
        while client.is_running() && Instant::now() < deadline && watch::interrupted().is_none() {
            thread::sleep(SAMPLE_INTERVAL);
        }
        mishap = client.failure().or(client
            .is_running()
            .then(|| timed_out("the client was killed")));
    }
    Ok(Ended {
        usage,
        memory: Memory::new(&samples),
        mishap,
    })
}

/// A server that is crashing closes its connections before its status can be had.
fn await_crash(watch: &mut Watch) {
    const PATIENCE: Duration = Duration::from_secs(1);
    let deadline = Instant::now() + PATIENCE;
    while matches!(watch.wait(), Event::Sample(_)) && Instant::now() < deadline {}
}

/// The score counts samples as time, so one that came late stands for those that it missed.
fn fill(samples_kib: &mut Vec<u64>, seconds: f64, bytes: u64) {
    let due = (seconds / SAMPLE_INTERVAL.as_secs_f64()) as usize;
    samples_kib.resize(due.max(samples_kib.len()), bytes / 1024);
}

fn failure(status: ExitStatus) -> Option<Mishap> {
    match (status.signal(), status.code()) {
        (Some(signal), _) => {
            let name = signal_hook::low_level::signal_name(signal);
            Some((
                Outcome::Crash,
                name.map_or(format!("signal {signal}"), str::to_owned),
            ))
        }
        (_, Some(0) | None) => None,
        (_, Some(code)) => Some((Outcome::Exit, format!("status {code}"))),
    }
}

/// Not under a watch, whose start would add to the command's time.
struct Client(Child);

impl Client {
    fn start(mut command: Command) -> Result<Self, Mishap> {
        let child = command.process_group(0).spawn();
        child
            .map(Self)
            .map_err(|error| (Outcome::ClientFailed, reason(&error)))
    }

    /// Leaves the client unreaped, so that no stranger can take the id of its group.
    fn status(&self) -> Option<ExitStatus> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let end = waitid(WaitId::Pid(Pid::from_child(&self.0)), options).ok()??;
        let code = end.exit_status().map(|code| libc::W_EXITCODE(code, 0));
        code.or(end.terminating_signal()).map(ExitStatus::from_raw)
    }

    fn is_running(&self) -> bool {
        self.status().is_none()
    }

    fn failure(&self) -> Option<Mishap> {
        let (_, detail) = failure(self.status()?)?;
        Some((Outcome::ClientFailed, detail))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        // It may have left its group.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
