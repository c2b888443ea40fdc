//! What a race runs, where, and in what order.

use std::collections::BTreeSet;
use std::path::Path;

use super::*;

#[test]
fn rounds_are_interleaved_and_their_order_changes() {
    let site = Site::new();
    let workload = |name: &str| {
        format!("[[workload]]\nname = '{name}'\ncommand = ['sh', '-c', 'echo {name} $MOAT_OPTIONS >>{{suite}}/log']\n")
    };
    let (ended, saved) = site.race_suite(
        "-a moat-fast,moat-strict --warmup 2 --runs 3",
        &(workload("a") + &workload("b")),
    );
    assert!(ended
        .quiet()
        .lines()
        .all(|line| line.chars().count() <= 100 && !line.contains('\x1b')));
    assert_eq!(list(&saved["runs"]).len(), 3 * 6);

    let log = site.read("log");
    let log: Vec<&str> = log.lines().collect();
    let expected = [
        "a",
        "a preset=fast",
        "a preset=strict",
        "b",
        "b preset=fast",
        "b preset=strict",
    ];
    assert_eq!(log.len(), 5 * 6);
    assert!(log
        .chunks(6)
        .all(|round| BTreeSet::from_iter(round) == BTreeSet::from_iter(&expected)));
    assert!(BTreeSet::from_iter(log.chunks(6).skip(2)).len() > 1);
}

#[test]
fn a_workload_gets_an_empty_folder_its_input_and_no_inherited_tuning() {
    let site = Site::new();
    site.put("input", "text");
    site.put("suite.toml", "\u{feff}version = 1\r
        [[allocator]]\r
        name = 'mine'\r
        options = 'poison=0'\r
        env = { EXTRA = 'extra' }\r
        [[allocator]]\r
        name = 'gone'\r
        library = 'gone.so'\r
        [[workload]]\r
        name = 'look'\r
        group = 'chosen'\r
        command = ['sh', '-c', 'echo $(ls) $(cat) $OWN $MALLOC_CONF $MOAT_OPTIONS $EXTRA >>{suite}/log; touch litter']\r
        env = { OWN = 'own' }\r
        stdin = 'input'\r
        runs = 1\r
        [[workload]]\r
        name = 'other'\r
        command = ['no-such-program']\r\n");
    let mut command = site.bench("--suite suite.toml -w chosen -a mine,gone --json out.json");
    command
        .env("MALLOC_CONF", "inherited")
        .env("MOAT_OPTIONS", "zero=both");
    assert!(command
        .outcome()
        .warned("gone is left out")
        .contains("Absent: gone."));
    let log = site.read("log");
    let mut log: Vec<&str> = log.lines().collect();
    log.sort_unstable();
    assert_eq!(
        log,
        [
            "text own",
            "text own",
            "text own poison=0 extra",
            "text own poison=0 extra"
        ]
    );
}

#[test]
fn a_clients_output_and_figures_count_and_a_floor_is_a_row() {
    let tables = r#"[[workload]]
        name = "server"
        command = ["sh", "-c", "echo $$; echo 4 >draft; mv draft reply; until [ -e done ]; do sleep 0.01; done"]
        floor = ["sh", "-c", "echo 2$LD_PRELOAD >draft; mv draft reply"]
        client = ["sh", "-c", """
            until [ -e reply ]; do sleep 0.01; done
            echo wait $(cat reply) >$MOAT_BENCH_FIGURES; echo $LD_PRELOAD; touch done"""]"#;
    let (ended, saved) = Site::new().race_suite("-a moat --runs 1", tables);
    assert!(ended.quiet().contains("(few runs)"));
    assert_eq!(saved["workloads"][0]["output"], "compared");
    let wait = &of(&saved["summary"]["rows"], "moat")["figures"]["wait"];
    assert_eq!(
        wait["to_floor"],
        serde_json::json!({"ratio": 2.0, "interval": null})
    );
    assert_eq!(wait["best"], "glibc");
}

#[test]
fn an_interrupt_keeps_what_was_measured_and_ends_the_program() {
    let site = Site::new();
    let script = format!(
        "{FIND_MOAT}; echo >>count; [ $(wc -l <count) -lt 7 ] && exit
         cp out.json early.json; echo $$ >pid; kill -TERM $moat; exec sleep 1000"
    );
    let (ended, saved) = site.race_script("--runs 50", &script);
    assert_eq!(ended.status, Some(128 + 15), "{ended:?}");
    assert!(ended.stdout.contains("did not finish"));
    assert_eq!(
        (list(&saved["runs"]).len(), &saved["complete"]),
        (4, &false.into())
    );
    assert_eq!(
        (outcome(&saved, "glibc"), outcome(&saved, "moat")),
        ("ok", "ok")
    );
    assert!(!list(&site.json("early.json")["runs"]).is_empty());
    assert!(!Path::new("/proc").join(site.read("pid").trim()).exists());
}

#[test]
fn an_interrupt_before_any_result_leaves_an_earlier_file() {
    let site = Site::new();
    site.put("out.json", "\"earlier\"");
    let (ended, saved) = site.race_script(
        "",
        &format!("{FIND_MOAT}; kill -TERM $moat; exec sleep 1000"),
    );
    assert_eq!((ended.status, saved), (Some(128 + 15), "earlier".into()));
}

#[test]
fn the_load_is_a_thread_of_moat_for_each_core() {
    let site = Site::new();
    let (ended, saved) = site.race_script(
        "--load --runs 1",
        &format!("{FIND_MOAT}; ls /proc/$moat/task >threads"),
    );
    assert!(ended.quiet().contains("background load"));
    assert_eq!(saved["load"], true);
    assert_eq!(
        saved["machine"]["cores"],
        site.read("threads").lines().count() - 1
    );
}

#[test]
fn a_row_takes_the_library_and_settings_of_its_base() {
    let site = Site::new();
    site.tool("cc", &[ALLOCATOR, "-shared", "-fPIC", "-o", "linked.so"]);
    site.tool("cc", &[PROGRAM, &site.path("linked.so"), "-o", "program"]);
    let tables = "[[allocator]]
        name = 'one-arena'
        base = 'glibc'
        env = { MALLOC_ARENA_MAX = '1' }
        [[allocator]]
        name = 'tuned'
        base = 'moat-fast'
        options = 'poison=0'
        [[workload]]
        name = 'look'
        directory = '.'
        command = ['sh', '-c', 'echo ${LD_PRELOAD##*/} $MALLOC_ARENA_MAX $MOAT_OPTIONS >>log; ./program']";
    let (ended, _) = site.race_suite("--runs 1 -a one-arena,tuned", tables);
    ended.quiet();
    let log = site.read("log");
    for line in [
        "libc.so.6",
        "libc.so.6 1",
        "libmoat.so preset=fast,poison=0",
    ] {
        assert_eq!(
            log.lines().filter(|found| *found == line).count(),
            2,
            "{log}"
        );
    }
}
