//! Bad input and missing tools.

use std::path::Path;

use super::{Finish, Site};

const TINY: &str = "--header tiny/tiny.h --sources tiny";

#[test]
fn a_bad_option_is_refused_in_one_line() {
    let site = Site::with_tiny();
    site.put("empty/notes.txt", "");
    site.put("odd\"name.h", "");
    for (arguments, words) in [
        ("--header absent.h", "'absent.h' file not found"),
        ("--header tiny", "--header tiny: this is a folder"),
        ("--header odd\"name.h", "#include cannot spell this path"),
        ("--sources absent", "--sources absent: No such file"),
        (
            "--sources empty",
            "there is no *.c file right in this folder",
        ),
        ("--library absent.so", "absent.so: No such file"),
        ("--library tiny/tiny.c", "this is not a shared library"),
        ("--name 7up", "'7up' is not a C identifier"),
        ("--exclude *.c", "--exclude leaves no source"),
        ("--only two", "--only two matches no function"),
        ("-I absent", "-I absent: No such file"),
        ("-D 1=2", "write NAME or NAME=VALUE"),
        ("-D A=1\n#error", "on one line"),
    ] {
        site.bind(&format!("{TINY} {arguments}"))
            .outcome()
            .refused(2, words);
    }
    let mut without_sources =
        site.bind("--header tiny/tiny.h --library bin/libmoat.so --back-ends wasm");
    without_sources.outcome().refused(2, "it needs --sources");
}

#[test]
fn a_missing_tool_is_named_with_where_to_get_it() {
    let site = Site::with_tiny();
    site.write("old/wasm2c", "#!/bin/sh\necho 1.0.32\n", "755");
    for (variable, value, words) in [
        (
            "PATH",
            "absent",
            "clang-19 was not found. Install the package clang-19",
        ),
        ("CC", "absent -O1", "CC=absent -O1: no such program"),
        ("MOAT_WASM_CC", "false", "is not clang"),
        (
            "MOAT_WASM_CC",
            "clang-19 --sysroot=/absent",
            "Install the package wasi-libc",
        ),
        ("MOAT_WASM2C", "absent", "conda-forge wabt=1.0.40"),
        ("MOAT_WASM2C", "old/wasm2c", "old/wasm2c is 1.0.32"),
    ] {
        site.bind(TINY)
            .env(variable, value)
            .outcome()
            .refused(127, words);
    }
    let outcome = site.bind(TINY).env("LIBCLANG_PATH", "tiny").outcome();
    assert_eq!(outcome.status, Some(127));
    assert!(
        outcome.stderr.contains("Install the package libclang1-19"),
        "{outcome:?}"
    );
}

#[test]
fn a_header_that_does_not_compile_is_shown_with_advice() {
    let site = Site::with_tiny();
    for (text, phrases) in [
        (
            "unknown one(void);",
            [
                "tiny.h:1:1: error: unknown type name",
                "do not compile as C",
            ],
        ),
        (
            "#ifdef __wasm__\n#error no\n#endif",
            ["tiny.h:2:2", "--back-ends none,process"],
        ),
        (
            "#ifndef MOAT_GUEST\n#error no\n#endif",
            ["tiny.h:2:2", "without MOAT_GUEST"],
        ),
        (
            "int two(void);",
            ["cannot bind two", "no function can be bound"],
        ),
    ] {
        site.put("tiny/tiny.h", text);
        site.bind(TINY).outcome().failed_with(&phrases);
    }
}

#[test]
fn the_hosts_libc_is_out_of_reach_under_wasm() {
    let site = Site::with_tiny();
    site.put("tiny/threads.c", "#include <gnu-versions.h>\n");
    let phrases = [
        "'gnu-versions.h' file not found",
        "for WebAssembly",
        "--exclude threads.c",
    ];
    site.bind(TINY).outcome().failed_with(&phrases);
}

#[test]
fn an_undefined_symbol_is_named() {
    let site = Site::with_tiny();
    site.put(
        "tiny/tiny.c",
        "int elsewhere(void);\nint one(void) { return elsewhere(); }\n",
    );
    for back_end in ["process", "wasm"] {
        let outcome = site
            .bind(&format!("{TINY} --back-ends {back_end}"))
            .outcome();
        outcome.failed_with(&[
            "elsewhere",
            &format!("the {back_end} back end does not link"),
        ]);
    }
}

#[test]
fn a_module_may_import_nothing_of_its_own() {
    let site = Site::with_tiny();
    let import = "__attribute__((import_name(\"outside\"))) int outside(void);";
    site.put(
        "tiny/tiny.c",
        &format!("{import} int one(void) {{ return outside(); }}"),
    );
    let outcome = site.bind(&format!("{TINY} --back-ends wasm")).outcome();
    outcome.refused(1, "does not give: 'env' 'outside'");
}

#[test]
fn a_function_that_differs_under_wasm_is_not_bound() {
    let site = Site::new();
    let both = "int result(void); int count(void); int absent(void);";
    let wasm = "long long result(void); int count(int);";
    site.put(
        "odd/odd.h",
        &format!("#ifdef __wasm__\n{wasm}\n#else\n{both}\n#endif\n"),
    );
    site.put(
        "odd/odd.c",
        "void result(void) {} void count(void) {} void absent(void) {}\n",
    );
    site.bind("--header odd.h --sources odd")
        .outcome()
        .failed_with(&[
            "cannot bind result: its result is of another type under wasm",
            "cannot bind count: it has other parameters under wasm",
            "cannot bind absent: it is not declared under wasm",
        ]);
}

#[test]
fn a_failed_run_leaves_the_earlier_results_and_the_users_files() {
    let site = Site::with_tiny();
    let arguments = format!("{TINY} --back-ends none");
    site.put("out/notes.txt", "mine");
    site.bind(&arguments).outcome().quiet();
    let header = site.text("out/tiny_sandbox.hpp");

    site.put("tiny/broken.c", "not C");
    let phrases = ["broken.c:1:1: error", "add --exclude broken.c"];
    site.bind(&arguments).outcome().failed_with(&phrases);
    assert_eq!(site.text("out/tiny_sandbox.hpp"), header);
    assert!(Path::new(&site.path("out/libtiny_sandbox.a")).exists());
    assert_eq!(site.text("out/notes.txt"), "mine");

    site.put("out/tiny_sandbox.hpp", "mine");
    site.bind(&arguments)
        .outcome()
        .refused(2, "was not written by this command");
    assert_eq!(site.text("out/tiny_sandbox.hpp"), "mine");
}
