# shellcheck shell=sh
# Sourced by each workload. A workload runs in an empty folder, and prints results that depend
# neither on addresses nor on timing.

fail() {
    echo "$*" >&2
    exit 1
}

# usage: require PROGRAM DEBIAN_PACKAGE
require() {
    command -v "$1" >/dev/null || fail "$1 is not installed (Debian package: $2)"
}
