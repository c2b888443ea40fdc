//! Finding the process, and saying why not.

use std::io::{self, Write};

use crate::support::{Finish, Site};
use crate::Daemon;

/// Says so past the test runner's capture of output, if the answer is no.
fn can_run(command: &[&str]) -> bool {
    let outcome = Site::new()
        .command("env")
        .args(command)
        .arg("true")
        .outcome();
    if outcome.status != Some(0) {
        let notice = format!("\n*** NOT TESTED: moat ctl behind {command:?} needs root ***\n");
        io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    outcome.status == Some(0)
}

#[test]
fn without_control_the_error_says_what_to_set() {
    let daemon = Daemon::start("control=off");
    for action in ["get", "stats", "leaks", "trim", "verify", "test-report"] {
        let outcome = daemon.ctl(&[action]);
        outcome.refused(1, "but without control=on; start it with");
    }
    let own = std::process::id().to_string();
    let plain = daemon.moat(&["ctl", &own, "get"]).outcome();
    plain.refused(
        1,
        "does not run on Moat; start it with `moat run -o control=on",
    );
    let absent = daemon.moat(&["ctl", "4294967295", "get"]).outcome();
    absent.refused(1, "does not exist");
}

#[test]
fn a_worker_and_its_parent_answer_apart() {
    let mut daemon = Daemon::start("control=on");
    let parent = daemon.pid.clone();
    daemon.order(b'f');
    daemon.ctl(&["set", "zero=free"]).quiet();
    assert_eq!(daemon.ctl(&["get", "zero"]).quiet(), "zero=free\n");
    daemon.pid = parent;
    assert_eq!(daemon.ctl(&["get", "zero"]).quiet(), "zero=off\n");
}

#[test]
fn a_request_that_was_given_up_does_not_take_effect_later() {
    let daemon = Daemon::start("control=on");
    let pid = daemon.child.id() as libc::pid_t;
    // SAFETY: the process is this test's own child, and no pointer is passed.
    unsafe {
        libc::kill(pid, libc::SIGSTOP);
        libc::waitpid(pid, std::ptr::null_mut(), libc::WUNTRACED);
    }
    let outcome = daemon.ctl(&["set", "zero=free", "--timeout", "1"]);
    outcome.refused(1, "did not answer within 1 s");
    // SAFETY: as above.
    unsafe { libc::kill(pid, libc::SIGCONT) };
    assert_eq!(daemon.ctl(&["get", "zero"]).quiet(), "zero=off\n");
}

#[test]
fn many_clients_at_once_all_get_answers() {
    let daemon = Daemon::start("control=on");
    std::thread::scope(|scope| {
        for _ in 0..24 {
            scope.spawn(|| assert_eq!(daemon.ctl(&["get", "zero"]).quiet(), "zero=off\n"));
        }
    });
}

#[test]
fn only_its_own_user_and_root_are_answered() {
    let owner = [
        "setpriv",
        "--reuid=65534",
        "--regid=65534",
        "--clear-groups",
    ];
    let stranger = ["setpriv", "--reuid=1", "--regid=1", "--clear-groups"];
    if !can_run(&owner) {
        return;
    }
    let daemon = Daemon::start_behind(&owner, "control=on");
    let ask_as = |user: &[&str]| {
        let mut command = daemon.site.command("env");
        command.args(user).args(["bin/moat", "ctl", &daemon.pid]);
        command.args(["get", "zero"]).outcome()
    };
    assert_eq!(ask_as(&owner).quiet(), "zero=off\n");
    assert_eq!(ask_as(&[]).quiet(), "zero=off\n");
    ask_as(&stranger).refused(1, "only its own user and root");
}

#[test]
fn root_reaches_into_another_network_namespace() {
    if can_run(&["unshare", "--net"]) {
        let daemon = Daemon::start_behind(&["unshare", "--net"], "control=on");
        assert_eq!(daemon.ctl(&["get", "zero"]).quiet(), "zero=off\n");
    }
}
