//! The command runs as it would alone.

use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};

use crate::support::*;

#[test]
fn input_output_and_status_are_the_commands() {
    let site = Site::new();
    let monitor = site.start(&["--", "sh", "-c", "cat; exit 42"]);
    monitor.stdin.as_ref().unwrap().write_all(b"text").unwrap();
    let output = monitor.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &output.stdout[..]),
        (Some(42), &b"text"[..])
    );
    assert_eq!(site.summary()["exit_code"], 42);
}

#[test]
fn signals_descriptors_and_environment_are_inherited() {
    let site = Site::new();
    for probe in [
        &["grep", "^Sig[BI]", "/proc/self/status"][..],
        &["ls", "/proc/self/fd"],
        &["env"],
    ] {
        let mut monitored = site.monitor(&["--overwrite"]);
        monitored.args(probe);
        let [alone, watched] =
            [site.command(probe[0], &probe[1..]), monitored].map(|mut command| {
                // SAFETY: all of these are async-signal-safe, and all zeros is an empty set.
                unsafe {
                    command.pre_exec(|| {
                        for signal in [libc::SIGPIPE, libc::SIGHUP, libc::SIGCHLD] {
                            libc::signal(signal, libc::SIG_IGN);
                        }
                        let mut mask = std::mem::zeroed();
                        libc::sigaddset(&mut mask, libc::SIGUSR1);
                        libc::sigprocmask(libc::SIG_BLOCK, &mask, std::ptr::null_mut());
                        libc::close(libc::STDIN_FILENO);
                        libc::close(libc::STDERR_FILENO);
                        Ok(())
                    })
                };
                command.output().unwrap()
            });
        assert!(alone.status.success() && alone == watched, "{probe:?}");
        assert!(!site.rows().is_empty());
    }
}

#[test]
fn commands_that_cannot_start_get_the_shells_statuses() {
    let site = Site::new();
    let scripts =
        "echo 'exit 7' >plain; echo '#!/no/such' >broken; touch data; chmod +x plain broken";
    site.tool("sh", &["-c", scripts]);
    assert_refused(site.run(&["no-such-command"]), 127, "command not found");
    assert_refused(site.run(&["./data"]), 126, "Permission denied");
    assert_refused(site.run(&["./broken"]), 127, "interpreter /no/such");
    assert_eq!(site.run(&["./plain"]).status.code(), Some(7));
}

#[test]
fn bad_options_are_refused() {
    let site = Site::new();
    assert_refused(site.run(&[]), 2, "CMD");
    assert_refused(site.run(&["--pid", "1", "true"]), 2, "cannot be used with");
    assert_refused(site.run(&["--pid", "0"]), 2, "--pid");
    for interval in ["0", "nan", "1e99", "soon"] {
        assert_refused(
            site.run(&["--interval", interval, "true"]),
            2,
            "0.001 to 3600",
        );
    }
}

#[test]
fn a_signal_reaches_the_command_and_the_results_are_kept() {
    for number in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let site = Site::new();
        let mut monitor = site.start(&["cat"]);
        let _input = monitor.stdin.take();
        site.fresh_row();
        signal(&monitor, number);
        assert_eq!(monitor.wait().unwrap().signal(), Some(number));
        assert_eq!(site.summary()["signal"], number);
        assert!(site.read("out/memory.svg").contains("final "));
    }
}

#[test]
fn a_command_that_survives_an_interrupt_is_still_watched() {
    let site = Site::new();
    let mut monitor = site.start(&["sh", "-c", "trap '' INT; echo ready; cat"]);
    await_ready(&mut monitor);
    signal(&monitor, libc::SIGINT);
    wait_for(|| site.path("out/summary.json").exists().then_some(()));
    assert_eq!(site.summary()["outcome"], "interrupted");
    site.fresh_row();
    finish(monitor);
    assert_eq!(site.summary()["outcome"], "ended");
}

#[test]
fn killing_the_monitor_keeps_the_rows_and_the_command() {
    let site = Site::new();
    let mut monitor = site.start(&["cat"]);
    let mut input = monitor.stdin.take().unwrap();
    site.fresh_row();
    monitor.kill().unwrap();
    monitor.wait().unwrap();
    assert!(site.rows().len() >= 2 && site.read("out/samples.csv").ends_with('\n'));
    input.write_all(b"ready\n").unwrap();
    await_ready(&mut monitor);
}
