//! Each way in which a run can fail is a result.

use std::os::unix::process::CommandExt;

use super::*;

/// Does `action` on any preloaded allocator, and nothing on glibc.
fn on_moat(action: &str) -> String {
    format!("if [ -n \"$LD_PRELOAD\" ]; then {action}; fi")
}

#[track_caller]
fn assert_fails(saved: &Value, allocator: &str, expected: &str, detail: &str) {
    assert_eq!(outcome(saved, allocator), expected, "{saved}");
    assert_eq!(
        of(&saved["summary"]["rows"], allocator)["measures"],
        serde_json::json!({})
    );
    let is_named = |run: &Value| {
        run["allocator"] == allocator
            && run["outcome"] == expected
            && run["detail"].as_str().unwrap().contains(detail)
    };
    assert!(list(&saved["runs"]).iter().any(is_named), "{saved}");
}

#[test]
fn a_failure_is_shown_in_every_form_and_the_race_goes_on() {
    let failures = [
        (
            "echo last words >&2; kill -KILL $$",
            "crash",
            "crash",
            "SIGKILL",
        ),
        (
            "echo last words >&2; exit 7",
            "exit",
            "error exit",
            "status 7",
        ),
        (
            "echo last words >&2; echo more",
            "output-differs",
            "output differs",
            "5 bytes",
        ),
        (
            "echo last words >&2; echo p99 fast >$MOAT_BENCH_FIGURES",
            "bad-figures",
            "bad figures",
            "line 1",
        ),
    ];
    let site = Site::new();
    for (action, expected, words, detail) in failures {
        let (ended, saved) = site.race_script(
            "--runs 2 --markdown out.md --html out.html",
            &on_moat(action),
        );
        assert_eq!(ended.status, Some(3), "{ended:?}");
        assert_fails(&saved, "moat", expected, detail);
        assert_eq!(of(&saved["runs"], "moat")["stderr_tail"], "last words");
        assert_eq!(
            of(&saved["summary"]["rows"], "glibc")["measures"]["wall_seconds"]["count"],
            2
        );
        for form in [&ended.stdout, &site.read("out.md"), &site.read("out.html")] {
            assert!(form.contains(&format!("{words}: {detail}")), "{form}");
        }
        assert!(site.read("out.html").contains("<pre>last words</pre>"));
    }
}

#[test]
fn a_late_failure_takes_away_the_rows_figures() {
    let script = on_moat("echo >>count; [ $(wc -l <count) -lt 3 ]");
    let site = Site::new();
    let (ended, saved) = site.race_script("--runs 4", &script);
    assert_fails(&saved, "moat", "exit", "status 1");
    assert!(ended.stdout.contains("error exit in round 2"), "{ended:?}");
    assert_eq!(site.read("count").len(), 3);
}

#[test]
fn a_time_out_is_a_result() {
    let (ended, saved) = Site::new().race_script("--timeout 0.05", "sleep 1000 & sleep 1000");
    assert_eq!(ended.status, Some(3));
    assert_fails(&saved, "glibc", "timeout", "after 0.05 s");
    assert_fails(&saved, "moat", "timeout", "after 0.05 s");
}

#[test]
fn output_that_varies_on_glibc_is_no_fault_of_an_allocator() {
    let (ended, saved) = Site::new().race_script("--runs 1", "echo >>count; cat count");
    assert!(ended.quiet().contains("varies from run to run on glibc"));
    assert_eq!(saved["workloads"][0]["output"], "varies");
    assert_eq!(list(&saved["runs"]).len(), 2);
}

#[test]
fn a_difference_far_into_the_output_is_found() {
    let script =
        "head -c 300000 /dev/zero; if [ -n \"$LD_PRELOAD\" ]; then echo a; else echo b; fi";
    let (_, saved) = Site::new().race_script("--runs 1", script);
    assert_fails(
        &saved,
        "moat",
        "output-differs",
        "same length, different content (300002 bytes)",
    );
}

#[test]
fn a_report_is_a_result_though_the_program_succeeds() {
    let site = Site::new();
    site.tool("cc", &[PROGRAM, "-o", "program"]);
    let (_, saved) = site.race_script("--runs 1", "./program misuse");
    assert_fails(&saved, "moat", "moat-report", "invalid-free");
    assert_eq!(outcome(&saved, "glibc"), "ok");
}

#[test]
fn a_line_that_the_program_writes_on_glibc_too_is_no_report_and_hides_none() {
    let site = Site::new();
    let greet = "echo \"moat: hello from $$\" >&2";
    let (ended, saved) = site.race_script("--runs 2", greet);
    assert_eq!(ended.status, Some(0), "{saved}");

    site.tool("cc", &[PROGRAM, "-o", "program"]);
    let (_, saved) = site.race_script("--runs 1", &format!("{greet}; ./program misuse"));
    assert_fails(&saved, "moat", "moat-report", "invalid-free");
}

#[test]
fn a_library_that_does_not_serve_malloc_gets_no_figures() {
    let site = Site::new();
    site.tool("cc", &[ALLOCATOR, "-shared", "-fPIC", "-o", "good.so"]);
    site.tool(
        "cc",
        &[ALLOCATOR, "-shared", "-fPIC", "-DHIDDEN", "-o", "hidden.so"],
    );
    site.tool("cc", &[PROGRAM, "-fno-pie", "-no-pie", "-o", "program"]);
    let (_, saved) = site.race_script(
        "--runs 1 -a good=good.so -a hidden=hidden.so",
        "./program; ./program",
    );
    assert_fails(&saved, "hidden", "wrong-malloc", "served by libc.so.6");
    for allocator in ["glibc", "moat", "good"] {
        assert_eq!(outcome(&saved, allocator), "ok", "{saved}");
        assert!(
            of(&saved["runs"], allocator)["peak_rss_bytes"]
                .as_u64()
                .unwrap()
                >= 47 << 20
        );
    }
    assert_eq!(saved["workloads"][0]["preloads_libc"], false);
}

#[test]
fn a_static_program_and_one_with_its_own_malloc_get_no_figures() {
    let site = Site::new();
    for (extra, detail) in [("-static", "static"), (ALLOCATOR, "served by program")] {
        site.tool("cc", &[PROGRAM, extra, "-o", "program"]);
        let ended = site.bench("-a moat --json out.json -- ./program").outcome();
        assert_eq!(ended.status, Some(3));
        assert_fails(&site.json("out.json"), "glibc", "wrong-malloc", detail);
        assert_fails(&site.json("out.json"), "moat", "wrong-malloc", detail);
    }
}

#[test]
fn glibc_is_preloaded_into_a_program_that_links_another_allocator() {
    let site = Site::new();
    site.tool("cc", &[ALLOCATOR, "-shared", "-fPIC", "-o", "linked.so"]);
    site.tool("cc", &[PROGRAM, &site.path("linked.so"), "-o", "program"]);
    let (ended, saved) = site.race_script("--runs 1", "echo \"$LD_PRELOAD\" >>preloads; ./program");
    ended.quiet();
    assert_eq!(saved["workloads"][0]["preloads_libc"], true);
    assert_eq!(
        site.read("preloads")
            .lines()
            .filter(|line| *line == "libc.so.6")
            .count(),
        2
    );
}

#[test]
fn a_failing_client_ends_its_server() {
    let tables = r#"[[workload]]
        name = "server"
        command = ["sleep", "1000"]
        client = ["sh", "-c", "echo refused >&2; exit 4"]"#;
    let (_, saved) = Site::new().race_suite("-a glibc", tables);
    assert_fails(&saved, "glibc", "client-failed", "status 4");
    assert_eq!(saved["runs"][0]["stderr_tail"], "refused");
}

#[test]
fn a_program_that_cannot_start_is_a_result() {
    let site = Site::new();
    site.write("script", "#!/no/such/interpreter\n", "755");
    site.bench("-a glibc --json out.json -- ./script").outcome();
    assert_fails(
        &site.json("out.json"),
        "glibc",
        "not-started",
        "/no/such/interpreter",
    );
}

#[test]
fn closed_descriptors_and_an_ignored_sigchld_change_no_outcome() {
    let site = Site::new();
    site.put(
        "suite.toml",
        "version = 1
        [[workload]]
        name = 'plain'
        command = ['true']
        compare_output = false
        [[workload]]
        name = 'server'
        command = ['true']
        client = ['false']",
    );
    let mut command = site.bench("-a glibc --runs 2 --suite suite.toml --json out.json");
    // SAFETY: both calls are async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            for standard in 0..3 {
                libc::close(standard);
            }
            Ok(())
        })
    };
    let status = command.outcome().status;
    let rows = &site.json("out.json")["summary"]["rows"];
    assert_eq!(
        [&rows[0]["outcome"], &rows[1]["outcome"]],
        ["ok", "client-failed"]
    );
    assert_eq!(status, Some(3));
}
