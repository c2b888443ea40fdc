//! Finding libmoat.so and preloading it.

use std::env::consts::ARCH;

use crate::support::{Finish, Outcome, Site};

fn probe_through(site: &Site, command: &str) -> Outcome {
    site.probe("probe", &[]);
    let mut command = site.command(site.path(command));
    command.args(["run", "--", "./probe"]).outcome()
}

#[test]
fn malloc_comes_from_the_library_beside_the_command_or_in_its_prefix() {
    for folder in ["bin", "lib", "lib64", &format!("lib/{ARCH}-linux-gnu")] {
        let library = format!("{folder}/libmoat.so");
        let site = Site::with("bin/moat", &library);
        assert_eq!(
            probe_through(&site, "bin/moat").quiet(),
            site.path(&library)
        );
    }
}

#[test]
fn a_link_to_the_command_finds_the_library_of_its_target() {
    let site = Site::with("opt/bin/moat", "opt/lib/libmoat.so");
    site.tool("ln", &["-s", "opt/bin/moat", "link"]);
    let library = site.path("opt/lib/libmoat.so");
    assert_eq!(probe_through(&site, "link").quiet(), library);
}

#[test]
fn a_missing_library_is_refused_with_the_places_tried() {
    let site = Site::with("bin/moat", "elsewhere/libmoat.so");
    let words = format!(
        "cannot find libmoat.so in {}, {}",
        site.path("bin"),
        site.path("lib")
    );
    probe_through(&site, "bin/moat").refused(125, &words);
}

#[test]
fn a_library_that_is_not_elf_is_refused() {
    let site = Site::new();
    site.write("bin/libmoat.so", "", "644");
    probe_through(&site, "bin/moat").refused(125, "not a valid ELF file");
}

#[test]
fn a_library_path_that_the_loader_would_misread_is_refused() {
    for folder in ["my moat", "a:b", "$ORIGIN", "x${LIB}"] {
        let command = format!("{folder}/moat");
        let site = Site::with(&command, &format!("{folder}/libmoat.so"));
        probe_through(&site, &command).refused(125, "LD_PRELOAD cannot hold");
    }
}

#[test]
fn a_dollar_that_the_loader_leaves_alone_is_accepted() {
    let site = Site::with("$LIBRARY/moat", "$LIBRARY/libmoat.so");
    let library = site.path("$LIBRARY/libmoat.so");
    assert_eq!(probe_through(&site, "$LIBRARY/moat").quiet(), library);
}

#[test]
fn an_existing_preload_is_kept_after_moat() {
    let site = Site::new();
    let mut command = site.run(&["--", "printenv", "LD_PRELOAD"]);
    command.env("LD_PRELOAD", " libm.so.6 libdl.so.2:");
    let expected = format!("{}:libm.so.6:libdl.so.2\n", site.library());
    assert_eq!(command.outcome().quiet(), expected);
}

#[test]
fn nested_runs_preload_only_the_innermost_library() {
    let (outer, inner) = (Site::new(), Site::new());
    for site in [&outer, &inner] {
        let moat = site.path("bin/moat");
        let mut command = outer.run(&["--", &moat, "run", "--", "printenv", "LD_PRELOAD"]);
        let output = command.env("LD_PRELOAD", "libm.so.6").outcome().quiet();
        assert_eq!(output, format!("{}:libm.so.6\n", site.library()));
    }
}
