//! Predicts whether the kernel will start a program in secure-execution mode (`AT_SECURE`), where
//! the loader ignores our `LD_PRELOAD`. The rules are those of execve(2) and capabilities(7).

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{getxattr, statvfs, StatVfsMountFlags};
use rustix::process::{getegid, geteuid, getgid, getuid};
use rustix::thread::{capabilities, capability_is_in_bounding_set, no_new_privs, CapabilitySet};

/// Without the group's execute bit, the setgid bit once meant mandatory locking.
const SETGID_BITS: u32 = libc::S_ISGID | libc::S_IXGRP;

/// `security.capability`, revision 2, is five little-endian words. The kernel shows this revision
/// for capabilities that apply in our user namespace, and a longer one for those of another.
const ATTRIBUTE_SIZE: usize = 20;
const FLAG_EFFECTIVE: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Privilege {
    Setuid,
    Setgid,
    Capabilities,
    /// The caller's effective ids already differ from its real ones.
    Inherited,
}

pub fn of(path: &Path) -> Option<Privilege> {
    let metadata = fs::metadata(path).ok()?;
    let mount_allows =
        || statvfs(path).is_ok_and(|m| !m.f_flag.contains(StatVfsMountFlags::NOSUID));
    let ids_change = || {
        mount_allows()
            && no_new_privs() != Ok(true)
            && is_mapped(metadata.uid(), "/proc/self/uid_map")
            && is_mapped(metadata.gid(), "/proc/self/gid_map")
    };
    let mode = metadata.mode();
    if mode & libc::S_ISUID != 0 && metadata.uid() != getuid().as_raw() && ids_change() {
        Some(Privilege::Setuid)
    } else if mode & SETGID_BITS == SETGID_BITS
        && metadata.gid() != getgid().as_raw()
        && ids_change()
    {
        Some(Privilege::Setgid)
    } else if geteuid() != getuid() || getegid() != getgid() {
        Some(Privilege::Inherited)
    } else if !getuid().is_root() && grants_capabilities(path) == Some(true) && mount_allows() {
        Some(Privilege::Capabilities)
    } else {
        None
    }
}

/// The kernel ignores both bits on a file whose owner or group has no id in our user namespace.
fn is_mapped(id: u32, map: &str) -> bool {
    let Ok(ranges) = fs::read_to_string(map) else {
        return true; // a kernel without user namespaces
    };
    ranges.lines().any(|range| {
        let numbers: Vec<u64> = range.split_whitespace().flat_map(str::parse).collect();
        matches!(numbers[..], [first, _, count] if (first..first + count).contains(&id.into()))
    })
}

fn grants_capabilities(path: &Path) -> Option<bool> {
    let mut attribute = [0_u8; ATTRIBUTE_SIZE];
    if getxattr(path, "security.capability", &mut attribute).ok()? != ATTRIBUTE_SIZE {
        return None;
    }
    let word = |index: usize| {
        let bytes = std::array::from_fn(|byte| attribute[4 * index + byte]);
        u64::from(u32::from_le_bytes(bytes))
    };
    if word(0) & FLAG_EFFECTIVE != 0 {
        return Some(true);
    }
    let permitted = word(1) | (word(3) << 32);
    let inheritable = word(2) | (word(4) << 32);
    let ours = capabilities(None).ok()?;
    let mut granted = (permitted & bounding_set()) | (inheritable & ours.inheritable.bits());
    if no_new_privs() == Ok(true) {
        granted &= ours.permitted.bits();
    }
    Some(granted != 0)
}

fn bounding_set() -> u64 {
    (0..u64::BITS)
        .map(|number| 1 << number)
        .filter(|&bit| {
            capability_is_in_bounding_set(CapabilitySet::from_bits_retain(bit)) == Ok(true)
        })
        .sum()
}
