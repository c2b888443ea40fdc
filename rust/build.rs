//! Builds libmoat.a from the repository around this crate.

use std::env;

fn main() {
    let target = env::var("TARGET").expect("Cargo's TARGET");
    assert!(
        ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"].contains(&target.as_str()),
        "Moat needs Linux with glibc, on x86-64 or AArch64, and the target is {target}"
    );
    let out = cmake::Config::new("..")
        .define("MOAT_INSTALL", "OFF")
        .profile("RelWithDebInfo")
        .no_default_flags(true) // they give each function a section, and stacks know Moat's by one
        .build_target("moat_static")
        .build();
    println!("cargo:rustc-link-search=native={}/build", out.display());
    println!("cargo:rustc-link-lib=static:+whole-archive=moat");
    println!("cargo:rerun-if-changed=../runtime");
    println!("cargo:rerun-if-changed=../include");
}
