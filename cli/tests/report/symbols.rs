//! Each place where a debug file may be.

use std::fs;

use object::{Object, ObjectSymbol};
use serde_json::{json, Value};

use crate::support::Site;

const BUILD_ID: &str = "ab0123456789";

/// A stripped `app`, `app.debug`, and a `log` with one bare frame in `store_to_null`.
fn site() -> Site {
    let site = Site::new();
    site.stripped("app", &[&format!("-Wl,--build-id=0x{BUILD_ID}")]);
    let data = fs::read(site.path("app.debug")).unwrap();
    let elf = object::File::parse(data.as_slice()).unwrap();
    let offset = elf.symbol_by_name("store_to_null").unwrap().address();
    let frame = json!({"module": site.path("app"), "offset": offset, "build_id": BUILD_ID});
    let record = json!({"version": 1, "id": "1", "kind": "fault", "stack": [frame]});
    site.write("log", record.to_string(), "644");
    site
}

/// The frame's function, whether it has a line, and the build id that is said to be missing.
#[track_caller]
fn outcome(site: &Site, arguments: &[&str]) -> Value {
    let summary = site.summary(&[arguments, &["log"]].concat());
    let frame = &summary["bugs"][0]["example"]["stack"][0];
    let missing = &summary["missing_debug_files"][0]["build_id"];
    json!([frame["function"], frame["line"].is_u64(), missing])
}

fn found() -> Value {
    json!(["store_to_null", true, null])
}

fn not_found() -> Value {
    json!([null, false, BUILD_ID])
}

#[test]
fn the_module_itself_serves_with_what_it_has() {
    let site = site();
    assert_eq!(outcome(&site, &[]), not_found());
    site.install("app.debug", "app", "644");
    assert_eq!(outcome(&site, &[]), found());
    site.tool("strip", &["--strip-debug", "app"]);
    assert_eq!(
        outcome(&site, &[]),
        json!(["store_to_null", false, BUILD_ID])
    );
}

#[test]
fn a_debug_link_is_followed() {
    let site = site();
    site.tool("objcopy", &["--add-gnu-debuglink=app.debug", "app"]);
    assert_eq!(outcome(&site, &[]), found());
    site.install("app.debug", ".debug/app.debug", "644");
    fs::remove_file(site.path("app.debug")).unwrap();
    assert_eq!(outcome(&site, &[]), found());
}

#[test]
fn a_debug_folder_is_a_tree_or_holds_plain_files() {
    let site = site();
    site.tool("objcopy", &["--compress-debug-sections", "app.debug"]);
    site.install("app.debug", "tree/.build-id/ab/0123456789.debug", "644");
    site.install("app.debug", "plain/release-7/any-name", "644");
    fs::remove_file(site.path("app")).unwrap();
    for folder in ["tree", "tree/.build-id", "plain"] {
        let arguments = ["--debug-dir", "bin", "--debug-dir", folder];
        assert_eq!(outcome(&site, &arguments), found());
    }
}

#[test]
fn a_file_with_another_build_id_is_never_used() {
    let site = site();
    site.tool("objcopy", &["--add-gnu-debuglink=app.debug", "app"]);
    site.stripped("other", &["-Wl,--build-id=0xab0123456780"]);
    site.install("other.debug", "tree/.build-id/ab/0123456789.debug", "644");
    for place in ["app.debug", "app"] {
        site.install("other.debug", place, "644");
        assert_eq!(outcome(&site, &["--debug-dir", "tree"]), not_found());
    }
}

#[test]
fn a_pipe_a_cut_file_and_a_loop_of_links_are_passed_over() {
    let site = site();
    site.tool(
        "sh",
        &[
            "-c",
            "rm app; mkfifo app; truncate -s 2000 app.debug; ln -s . loop",
        ],
    );
    assert_eq!(outcome(&site, &["--debug-dir", "."]), not_found());
}
