//! moat warns exactly when the kernel puts the program in secure-execution mode.

use std::io::{self, Write};

use crate::support::{Finish, Site};

const AS_NOBODY: [&str; 3] = ["--reuid=65534", "--regid=65534", "--clear-groups"];

/// Shell commands that prepare ./probe, and the warning that they should cause for an ordinary user.
/// The probe only prints, so its privileges are of no use to anyone.
const FILES: [(&str, &str); 10] = [
    ("chown 1 probe && chmod 4755 probe", "is setuid"),
    ("chown 1 probe && chmod 4711 probe", "is setuid"),
    ("chgrp 1 probe && chmod 2755 probe", "is setgid"),
    ("setcap cap_wake_alarm=ep probe", "has file capabilities"),
    ("setcap cap_wake_alarm=p probe", "has file capabilities"),
    ("chown 65534:65534 probe && chmod 6755 probe", ""),
    ("chgrp 1 probe && chmod 2745 probe", ""),
    ("chmod 711 probe", ""),
    ("setcap cap_wake_alarm=i probe", ""),
    ("setcap -n 1 cap_wake_alarm=ep probe", ""),
];

/// Says so past the test runner's capture of output, if the answer is no.
fn can_run(test: &str, site: &Site, requirement: &str) -> bool {
    let outcome = site.command("sh").args(["-c", requirement]).outcome();
    if outcome.status != Some(0) {
        let notice = format!("\n*** NOT TESTED: {test} needs root, for: {requirement} ***\n");
        io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    outcome.status == Some(0)
}

fn can_change_ids(test: &str, site: &Site) -> bool {
    can_run(
        test,
        site,
        "test $(id -u) = 0 && touch owned && chown 65534 owned",
    )
}

/// Calls `check` with each prepared file in place, its preparation, and its warning.
fn for_each_file(site: &Site, check: impl Fn(&str, &str)) {
    site.probe("original", &[]);
    for (preparation, warning) in FILES {
        site.install("original", "probe", "755");
        site.tool("sh", &["-c", preparation]);
        check(preparation, warning);
    }
}

/// Runs the probe through `launcher` and moat, checks moat against the kernel, and gives stderr.
fn warning_under(site: &Site, launcher: &[&str], preparation: &str) -> String {
    let mut command = site.command(launcher[0]);
    command.args(&launcher[1..]);
    let outcome = command
        .args(["bin/moat", "run", "--", "./probe", "secure"])
        .outcome();
    let warnings = outcome.stderr.lines().count().to_string();
    assert_eq!(
        warnings, outcome.stdout,
        "{launcher:?}, {preparation}: {outcome:?}"
    );
    outcome.stderr
}

#[test]
fn an_ordinary_user_is_warned_of_privileges_that_take_effect() {
    let site = Site::new();
    if !can_change_ids("warnings about privileges", &site) {
        return;
    }
    let launcher = [&["setpriv"][..], &AS_NOBODY].concat();
    for_each_file(&site, |preparation, expected| {
        let warning = warning_under(&site, &launcher, preparation);
        assert!(warning.contains(expected), "{preparation}: {warning}");
        assert_eq!(warning.is_empty(), expected.is_empty(), "{preparation}");
    });
}

#[test]
fn warnings_agree_with_the_kernel_for_other_callers() {
    let site = Site::new();
    if !can_change_ids("warnings for unusual callers", &site) {
        return;
    }
    let nobody_with = |flag| [&["setpriv", flag][..], &AS_NOBODY].concat();
    for_each_file(&site, |preparation, _| {
        warning_under(&site, &["env"], preparation);
        warning_under(&site, &nobody_with("--no-new-privs"), preparation);
        warning_under(&site, &nobody_with("--inh-caps=+wake_alarm"), preparation);
        warning_under(
            &site,
            &["setpriv", "--egid=2", "--clear-groups"],
            preparation,
        );
        // The kernel refuses to start a file whose effective capabilities it cannot grant.
        if !preparation.contains("=ep") {
            warning_under(
                &site,
                &nobody_with("--bounding-set=-wake_alarm"),
                preparation,
            );
        }
    });
}

#[test]
fn privileges_that_a_mount_or_namespace_cancels_get_no_warning() {
    let site = Site::new();
    let test = "warnings under nosuid and user namespaces";
    if !can_change_ids(test, &site) || !can_run(test, &site, "unshare -m unshare -r true") {
        return;
    }
    let remount = r#"mount --bind -o nosuid . . && cd "$(pwd -P)" && exec setpriv "$@""#;
    let on_nosuid = [
        &["unshare", "-m", "sh", "-c", remount, "sh"][..],
        &AS_NOBODY,
    ]
    .concat();
    for_each_file(&site, |preparation, _| {
        assert_eq!(warning_under(&site, &on_nosuid, preparation), "");
        assert_eq!(warning_under(&site, &["unshare", "-r"], preparation), "");
    });
}

#[test]
fn the_setuid_bit_of_a_script_means_nothing() {
    let site = Site::new();
    if !can_change_ids("setuid scripts", &site) {
        return;
    }
    site.probe("interpreter", &[]);
    site.write("probe", "#!./interpreter secure\n", "755");
    site.tool("sh", &["-c", "chown 1 probe && chmod 4755 probe"]);
    assert_eq!(warning_under(&site, &["env"], "a setuid script"), "");
    site.tool(
        "sh",
        &["-c", "chown 1 interpreter && chmod 4755 interpreter"],
    );
    let warning = warning_under(&site, &["env"], "a setuid interpreter");
    assert!(warning.contains("its interpreter ./interpreter is setuid"));
}
