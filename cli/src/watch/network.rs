//! Network traffic, which Linux counts for each interface of a namespace and not for a process.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use super::procfs::Pid;

#[derive(Default)]
pub struct Network {
    namespace: Option<PathBuf>,
    interfaces: HashMap<String, [u64; 2]>,
    total: Option<[u64; 2]>,
}

impl Network {
    /// Bytes received and sent since the first call, in whichever namespace `pid` was.
    pub fn count(&mut self, pid: Pid) -> Option<[u64; 2]> {
        let namespace = || fs::read_link(format!("/proc/{pid}/ns/net")).ok();
        let before = namespace();
        let Ok(bytes) = fs::read(format!("/proc/{pid}/net/dev")) else {
            return self.total;
        };
        if before != namespace() {
            return self.total;
        }
        if before != self.namespace {
            self.namespace = before;
            self.interfaces.clear();
        }
        let interfaces = parse(&String::from_utf8_lossy(&bytes));
        let total = self.total.get_or_insert([0; 2]);
        for (name, now) in &interfaces {
            let before = self.interfaces.get(name).unwrap_or(now);
            total[0] += now[0].saturating_sub(before[0]);
            total[1] += now[1].saturating_sub(before[1]);
        }
        self.interfaces = interfaces;
        self.total
    }
}

pub(super) fn parse(text: &str) -> HashMap<String, [u64; 2]> {
    let interface = |line: &str| {
        let (name, figures) = line.rsplit_once(':')?;
        let mut figures = figures.split_ascii_whitespace();
        let received = figures.next()?.parse().ok()?;
        let sent = figures.nth(7)?.parse().ok()?;
        Some((name.trim().to_owned(), [received, sent]))
    };
    text.lines().filter_map(interface).collect()
}
