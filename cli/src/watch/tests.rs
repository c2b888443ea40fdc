use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::census::Census;
use super::pace::Schedule;
use super::process::Process;
use super::procfs::{field, resident_bytes, Stat};
use super::{network, Pace};

const STAT: &str = "77 (a) R 1 (b) S 70 77 70 0 -1 4194368 10 11 12 13 14 15 16 17 20 0 3 0 \
                    2200 3133440 409 18446744073709551615 1 2 3 0 0 0 0 65536 0 0 0 0 17 1 0\n";
const DEVICES: &str = "Inter-| Receive | Transmit\n face |bytes packets|bytes packets\n    \
                       lo: 5 1 0 0 0 0 0 0 6 1 0 0 0 0 0 0\n  eth0:70 1 0 0 0 0 0 0 80 1 0 0\n";

fn milliseconds(count: u64) -> Duration {
    Duration::from_millis(count)
}

#[test]
fn a_name_cannot_pass_for_fields() {
    let expected = Stat {
        parent: 70,
        has_ended: false,
        has_executed: false,
        ignores_children: true,
        threads: 3,
        birth: 2200,
        minor_faults: [10, 11],
        major_faults: [12, 13],
        own_ticks: 29,
        reaped_ticks: 33,
    };
    assert_eq!(Stat::parse(STAT), Some(expected));
}

#[test]
fn each_interface_gives_bytes_received_and_sent() {
    let expected = [("lo".into(), [5, 6]), ("eth0".into(), [70, 80])];
    assert_eq!(network::parse(DEVICES), expected.into());
}

#[test]
fn mutated_files_are_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces = [" ", ") ", ":", "\n", "-", "é", "18446744073709551615", ""];
    let mut read = 0;
    for _ in 0..3000 {
        let mut text = [STAT, DEVICES, "9 8 7\n"][random.usize(..3)]
            .as_bytes()
            .to_vec();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..=text.len());
            let end = text.len().min(start + random.usize(..9));
            text.splice(start..end, pieces[random.usize(..pieces.len())].bytes());
        }
        let text = String::from_utf8_lossy(&text);
        read += usize::from(Stat::parse(&text).is_some());
        let _ = (
            network::parse(&text),
            resident_bytes(&text),
            field(&text, "  eth0:"),
        );
    }
    assert!((100..1000).contains(&read), "{read}");
}

#[test]
fn a_late_sample_does_not_shift_the_later_ones() {
    let mut schedule = Schedule::new(Pace::Memory(milliseconds(10)));
    schedule.sampled(milliseconds(37), milliseconds(1));
    assert_eq!(schedule.next_sample, milliseconds(40));
}

#[test]
fn an_hour_costs_under_a_hundredth_however_dear_samples_are() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20 {
        let sample_cost = Duration::from_micros(50 << random.u32(..12));
        let proportional_cost = Duration::from_micros(50 << random.u32(..16));
        let mut schedule = Schedule::new(Pace::Frugal);
        let mut spent = Duration::ZERO;
        while schedule.next_sample < Duration::from_secs(3600) {
            let now = schedule.next_sample;
            schedule.sampled(now, sample_cost);
            spent += sample_cost;
            if schedule.wants_proportional(now) {
                schedule.measured_proportional(now, proportional_cost);
                spent += proportional_cost;
            }
        }
        assert!(spent < Duration::from_secs(36), "{spent:?}");
    }
}

#[test]
fn the_children_of_a_stranger_with_a_members_id_do_not_join() {
    let mut shell = Command::new("sh")
        .args(["-c", "(echo; read line); true"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut output = shell.stdout.take().unwrap();
    output.read_exact(&mut [0]).unwrap();
    let members = |ticks_older| {
        let mut member = Process::open(shell.id() as i32).unwrap();
        member.stat.birth -= ticks_older;
        let mut members = vec![member];
        Census::new().extend(&mut members);
        members.len()
    };
    let counts = [members(0), members(1)];
    shell.wait().unwrap();
    assert_eq!(counts, [2, 1]);
}
