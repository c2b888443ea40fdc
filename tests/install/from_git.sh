#!/usr/bin/env bash
# Takes Moat's last commit from a git URL: with FetchContent, as a Rust crate, or as a clone that is
# built, installed and removed.
#
# usage: from_git.sh cmake | cargo | clone
set -euo pipefail
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
root=$(realpath "$here/../..")

if [[ ! -e $root/.git ]]; then
    echo "SKIPPED: this is no git checkout"
    exit 77
fi
readonly url=file://$root

case $1 in
cmake)
    cmake -S user -B "a build" -G Ninja "-DURL=$url" -DCMAKE_BUILD_TYPE=Debug >/dev/null
    cmake --build "a build" -- --quiet
    expect 'moat: overflow blocked: memset()' "a build/with_moat"
    expect 'room 8' "a build/with_static"
    ;;
cargo)
    cat >Cargo.toml <<END
[package]
name = "user"
version = "0.0.0"
edition = "2021"

[[bin]]
name = "user"
path = "user/main.rs"

[dependencies]
moat = { git = "$url" }
END
    cargo build --quiet
    expect 'moat: double-free blocked' target/debug/user
    expect 'went on' target/debug/user
    ;;
clone)
    git clone --quiet "$url" moat
    make --silent -C moat install "PREFIX=$scratch/prefix" >/dev/null
    rm -rf moat
    MOAT_WASM2C=$root/build/wabt/bin/wasm2c "$here/use.sh" "$scratch/prefix"
    ;;
esac
