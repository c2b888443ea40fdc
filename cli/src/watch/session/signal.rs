//! Sending signals to the tree.

use std::thread;
use std::time::Duration;

use super::Watch;
use crate::watch::subject::Keeper;
use crate::watch::{procfs, Interrupt};

/// A process of another user, or one that is stuck in the kernel, may not die.
const LONGEST_KILL: Duration = Duration::from_secs(10);

impl Watch {
    /// Gives the tree a signal that was meant for it. SIGINT goes to all, as from a terminal,
    /// because a shell that waits for a child does not act on it alone.
    pub fn pass_on(&mut self, interrupt: Interrupt) {
        let is_for_all = matches!(interrupt.signal, libc::SIGINT | libc::SIGQUIT);
        for pid in self.running() {
            if !interrupt.from_keyboard && (is_for_all || pid == self.root) {
                // SAFETY: no pointers.
                unsafe { libc::kill(pid, interrupt.signal) };
            }
        }
    }

    /// Kills every process of the tree, orphans included, and waits for them to die.
    pub fn kill(&mut self) {
        let deadline = procfs::now() + LONGEST_KILL;
        while procfs::now() < deadline {
            let running = self.running();
            let has_orphans = || self.keeper.as_ref().is_some_and(Keeper::has_orphans);
            if running.is_empty() && self.ended.is_some() && !has_orphans() {
                return;
            }
            for pid in running {
                // SAFETY: no pointers.
                unsafe { libc::kill(pid, libc::SIGKILL) };
            }
            thread::sleep(Duration::from_millis(1));
            if self.ended.is_none() {
                self.sleep(Duration::ZERO);
            }
        }
    }
}
