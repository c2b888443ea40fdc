use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::{process, thread};

use rustix::process::{geteuid, Uid};
use serde_json::{json, Value};

use super::socket::connect_to_own;
use super::{chart, prometheus, Statistics};
use crate::message::is_control;

/// What a library that speaks version 1 of the protocol sends.
const REPLY: &str = include_str!("../../tests/ctl/reply_1.json");

fn statistics(reply: &str) -> Statistics {
    let counts: Statistics = serde_json::from_str(reply).unwrap();
    counts.completed(4242)
}

/// Later releases may add to it.
fn includes(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (_, Value::Object(fields)) => fields.iter().all(|(key, old)| includes(&whole[key], old)),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| includes(new, old))
        }
        _ => whole == part,
    }
}

#[test]
fn json_keeps_every_field_of_version_1() {
    let kept = serde_json::from_str(include_str!("../../tests/ctl/version_1.json")).unwrap();
    let now = serde_json::to_value(statistics(REPLY)).unwrap();
    assert!(includes(&now, &kept), "{now}");
}

#[test]
fn prometheus_text_keeps_every_line_of_version_1() {
    let now = prometheus(&statistics(REPLY));
    for line in include_str!("../../tests/ctl/version_1.prom").lines() {
        assert!(now.lines().any(|new| new == line), "{line}");
    }
}

#[test]
fn the_manual_shows_the_real_chart() {
    let manual = include_str!("../../../docs/ctl.md");
    let chart = chart(&statistics(REPLY));
    assert!(manual.contains(&chart), "{chart}");
}

#[test]
fn untouched_blocks_do_not_hide_the_waste_of_other_rows() {
    let heap = &statistics(REPLY).heaps[0];
    assert_eq!(heap.large.fragmentation, 0.0);
    assert_eq!(heap.free.fragmentation, 1.0);
    let wasted = f64::from(2949120 - 2160000 + 8388608 - 400000 + 524288);
    let resident = f64::from(2949120 + 8388608 + 1048576 + 524288);
    assert!((heap.sum.fragmentation - wasted / resident).abs() < 1e-4);
}

fn scramble(value: &mut Value, random: &mut fastrand::Rng) {
    match value {
        Value::Number(_) => *value = json!(u64::MAX.checked_shr(random.u32(..80)).unwrap_or(0)),
        Value::String(_) => {
            let odd = ['"', '\\', '\n', '\r', '\u{1b}', '\u{202e}', '}', 'é'];
            *value = json!(String::from_iter((0..6).flat_map(|_| random.choice(odd))));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| scramble(item, random)),
        Value::Object(fields) => fields.values_mut().for_each(|item| scramble(item, random)),
        _ => {}
    }
}

#[test]
fn any_counts_and_names_give_clean_lines() {
    let lines = prometheus(&statistics(REPLY)).lines().count();
    for seed in 0..100 {
        let mut reply = serde_json::from_str(REPLY).unwrap();
        scramble(&mut reply, &mut fastrand::Rng::with_seed(seed));
        let statistics = statistics(&reply.to_string());
        assert!(
            (0.0..=1.0).contains(&statistics.sum.fragmentation),
            "{seed}"
        );
        let (chart, metrics) = (chart(&statistics), prometheus(&statistics));
        assert_eq!(metrics.lines().count(), lines, "{seed}");
        assert!(chart.lines().all(|line| line.len() < 200), "{chart}");
        assert!(!(chart + &metrics).replace('\n', "").contains(is_control));
    }
}

/// As a user who is not root. Returns that user too.
fn listen_unprivileged(name: &str) -> (UnixListener, u32) {
    let address = SocketAddr::from_abstract_name(name).unwrap();
    let listen = move || {
        if geteuid().is_root() {
            rustix::thread::set_thread_uid(Uid::from_raw(65534)).unwrap();
        }
        (
            UnixListener::bind_addr(&address).unwrap(),
            geteuid().as_raw(),
        )
    };
    thread::spawn(listen).join().unwrap()
}

#[test]
fn a_listener_counts_only_with_the_pid_and_a_user_of_the_process() {
    let pid = process::id();
    let names = [0, 1].map(|serial| format!("moat-test.{pid}.{serial}"));
    let names = [names[0].as_str(), names[1].as_str()];
    let (_first, user) = listen_unprivileged(names[0]);
    let address = SocketAddr::from_abstract_name(names[1]).unwrap();
    let _second = UnixListener::bind_addr(&address).unwrap();
    let chosen = |pid: u32, saved: u32| {
        let other = user + 1;
        let status = format!("Tgid:\t{pid}\nUid:\t{other}\t{other}\t{saved}\t{other}\n");
        let address = connect_to_own(&names, &status)?.peer_addr().unwrap();
        names
            .iter()
            .position(|name| address.as_abstract_name() == Some(name.as_bytes()))
    };
    assert_eq!(chosen(pid, user), Some(0));
    assert_eq!(chosen(pid + 1, user), None);
    // The first is now a stranger's, and the second counts if root made it.
    assert_eq!(chosen(pid, user + 1), geteuid().is_root().then_some(1));
}
