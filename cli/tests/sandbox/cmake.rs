//! `moat_sandbox_bind`, in an outside project whose paths have spaces.

use super::{Finish, Site, ROOT};

const PROJECT: &str = r#"
cmake_minimum_required(VERSION 3.24)
project(outside C CXX)
add_subdirectory(bound)
add_executable(user user.cpp)
target_link_libraries(user PRIVATE tiny_sandbox)
"#;

const BOUND: &str = r#"
find_package(moat REQUIRED COMPONENTS sandbox PATHS "${CMAKE_SOURCE_DIR}/../the moat" NO_DEFAULT_PATH)
add_library(plain SHARED tiny/tiny.c)
"#;

const USER: &str = r#"
#include <tiny_sandbox.hpp>
#include <cstdio>
int main() {
    moat::sandbox<tiny_library, BACK_END> box;
    std::printf("%d %s", box->one().verify(moat::any_value), WORDS);
}
"#;

/// Builds and runs it.
fn project(generator: &str, inputs: &str, back_end: &str) -> Site {
    let site = Site::new();
    let (build, prefix) = (format!("{ROOT}/build/test"), site.path("the moat"));
    let parts = ["--component", "libraries"];
    site.tool(
        "cmake",
        &[&["--install", &build, "--prefix", &prefix], &parts[..]].concat(),
    );
    site.install(&site.path("bin/moat"), "the moat/bin/moat", "755");

    let definitions = format!(r#"DEFINITIONS "WORDS=\"a b\"" BACK_END=moat::{back_end}"#);
    let call = format!(
        "moat_sandbox_bind(tiny_sandbox NAME tiny HEADERS tiny/tiny.h {inputs} {definitions})"
    );
    site.put("a project/CMakeLists.txt", PROJECT);
    site.put("a project/user.cpp", USER);
    site.put(
        "a project/bound/CMakeLists.txt",
        &format!("{BOUND}{call}\n"),
    );
    site.put(
        "a project/bound/tiny/tiny.h",
        "#include \"public.h\"\nint one(void);\n",
    );
    site.put("a project/bound/tiny/public.h", "");
    site.put("a project/bound/tiny/private.h", "");
    site.put(
        "a project/bound/tiny/tiny.c",
        "#include \"private.h\"\nint one(void) { return 1; }\n",
    );

    site.tool(
        "cmake",
        &["-G", generator, "-S", "a project", "-B", "a build"],
    );
    assert!(binds(&site, "all"));
    assert_eq!(
        site.command(site.path("a build/user")).outcome().quiet(),
        "1 a b"
    );
    assert!(!binds(&site, "all"));
    site
}

fn binds(site: &Site, target: &str) -> bool {
    let mut build = site.command("cmake");
    let output = build
        .args(["--build", "a build", "--target", target])
        .outcome()
        .quiet();
    output.contains("Binding tiny for the sandbox")
}

#[track_caller]
fn assert_binds_again_after(site: &Site, changes: &[&str]) {
    for name in changes {
        site.tool("touch", &[name]);
        assert!(binds(site, "tiny_sandbox_bind"), "{name}");
    }
}

#[test]
fn make_builds_from_sources_and_follows_their_changes() {
    let site = project("Unix Makefiles", "SOURCES tiny BACK_ENDS none", "none");
    assert_binds_again_after(
        &site,
        &["a project/bound/tiny/private.h", "the moat/bin/moat"],
    );

    site.put(
        "a project/bound/tiny/tiny.c",
        "int one(void) { return 2; }\n",
    );
    site.tool("rm", &["a project/bound/tiny/private.h"]);
    assert!(binds(&site, "tiny_sandbox_bind"));
    assert!(!binds(&site, "tiny_sandbox_bind"));
}

#[test]
fn ninja_builds_from_a_library_that_the_host_then_does_not_load() {
    let site = project("Ninja", "LIBRARIES plain", "process");
    let needs = site
        .command("readelf")
        .args(["-d", "a build/user"])
        .outcome()
        .quiet();
    assert!(
        needs.contains("libc.so") && !needs.contains("libplain"),
        "{needs}"
    );
    assert_binds_again_after(&site, &["a project/bound/tiny/public.h"]);
}
