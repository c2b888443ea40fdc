//! What is bound, and whether calls arrive.

use super::{host_library, Finish, Site};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sandbox");

const UNBOUND: [(&str, &str); 7] = [
    ("never_defined", "it is not defined in the"),
    ("too_many", "it takes more than 30 arguments"),
    ("variadic", "it is variadic"),
    ("with_int128", "parameter 1 is a __int128"),
    ("with_list", "parameter 1 is a va_list"),
    ("with_long_double", "its result is a long double"),
    ("with_opaque", "it passes struct hidden by value"),
];

fn with_sample() -> Site {
    let site = Site::new();
    site.tool(
        "cp",
        &[
            "-r",
            &format!("{TESTS}/sample"),
            &format!("{TESTS}/host.cpp"),
            ".",
        ],
    );
    site
}

#[track_caller]
fn assert_unbound(warnings: &str, expected: &[(&str, &str)]) {
    for (name, reason) in expected {
        let line = format!("moat: warning: cannot bind {name}: {reason}");
        assert!(warnings.contains(&line), "no '{line}' in:\n{warnings}");
    }
    assert_eq!(warnings.lines().count(), expected.len(), "{warnings}");
}

#[test]
fn sources_serve_all_three_back_ends() {
    let site = with_sample();
    let warnings = site
        .bind("--header sample.h --sources sample")
        .outcome()
        .succeeded();
    let only_native = [("only_native", "it is not defined in the sources under wasm")];
    assert_unbound(&warnings, &[&UNBOUND[..], &only_native].concat());

    let header = site.text("out/sample_sandbox.hpp");
    assert!(header.contains("// bits is left out: it is a bit-field"));
    assert!(header.contains("// precise is left out: it is a long double"));
    assert!(header.contains("// escape is left out: it is of another type under wasm"));
    assert!(!header.contains("needs_local"));

    let inputs = [
        "host.cpp",
        "out/libsample_sandbox.a",
        &host_library(),
        "-o",
        "host",
    ];
    site.compile("c++", &inputs).succeeded();
    let output = site.command(site.path("host")).outcome().quiet();
    assert_eq!(output, "none\nprocess\nwasm\n");
}

#[test]
fn a_shared_library_serves_the_native_back_ends_with_the_same_types() {
    let site = with_sample();
    let library = site.path("libsample.so");
    let sources = [
        "sample/sample.c",
        "-Dmain=unused",
        "-Ddefined_nowhere=getpid",
        "sample/uncalled.c",
    ];
    site.tool(
        "cc",
        &[&["-shared", "-fPIC", "-o", &library], &sources[..]].concat(),
    );
    let mut bind = site.bind("--header stdio.h --header sample/sample.h --library libsample.so");
    assert_unbound(&bind.outcome().succeeded(), &UNBOUND);

    let inputs = [
        "-DFROM_LIBRARY",
        "host.cpp",
        "out/libsample_sandbox.a",
        &host_library(),
        &library,
    ];
    site.compile("clang++-19", &[&inputs[..], &["-o", "host"]].concat())
        .succeeded();
    let output = site.command(site.path("host")).outcome().quiet();
    assert_eq!(output, "none\nprocess\ndirect 6\n");
}

#[test]
fn calling_what_is_not_bound_gives_the_reason_at_compile_time() {
    let site = with_sample();
    let common = "--header sample/sample.h --sources sample --back-ends none";
    let first = format!("{common} --only start* --only renamed");
    site.bind(&first).outcome().quiet();
    site.bind(&format!("{common} --only fill --name twin"))
        .outcome()
        .quiet();
    site.put(
        "misuse.cpp",
        "#include \"sample_sandbox.hpp\"
         #include \"twin_sandbox.hpp\"
         void use(moat::any_sandbox<sample_library> &box, moat::any_sandbox<twin_library> &twin) {
             box->start_default(nullptr);
             box->renamed();
             twin->fill(nullptr);
             box->variadic(nullptr, 1);
             box->negate(1);
         }",
    );
    let outcome = site.compile("c++", &["-fsyntax-only", "misuse.cpp"]);
    assert_eq!(
        outcome.stderr.matches("error:").count(),
        2,
        "{}",
        outcome.stderr
    );
    outcome.failed_with(&[
        "moat: variadic is not bound: it is variadic",
        "moat: negate is not bound: --only left it out",
    ]);
}

#[test]
fn definitions_reach_everything_and_flags_only_the_sources() {
    let site = Site::with_tiny();
    site.put(
        "tiny/tiny.h",
        "#if WIDTH != 3 || defined FLAG\n#error\n#endif\nint one(void);\n",
    );
    site.put(
        "tiny/tiny.c",
        "#include <extra.h>\nint one(void) { return WIDTH + FLAG + EXTRA; }\n",
    );
    site.put("tiny/broken.c", "not C");
    site.put("more/extra.h", "#define EXTRA 1\n");
    let mut bind = site.bind("--header tiny.h --sources tiny --back-ends none --exclude bro*");
    bind.args(["-DWIDTH=3", "--cflag", "-DFLAG=1", "-I", "more"])
        .outcome()
        .quiet();
    assert!(site
        .text("out/tiny_sandbox.hpp")
        .contains("#define WIDTH 3\n"));
}
