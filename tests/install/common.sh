# shellcheck shell=bash
# Sourced by the tests of installing. Each works in an empty folder, which goes when it ends.

unset LD_PRELOAD LD_LIBRARY_PATH MOAT_OPTIONS MAKEFLAGS
export MOAT_CONFIG=
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$here/user" "$scratch"
cd "$scratch" || exit

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# usage: expect WORDS COMMAND...
expect() {
    local words=$1 output
    shift
    output=$("$@" 2>&1) || fail "$* ended with status $?: $output"
    [[ $output == *"$words"* ]] || fail "$* did not say '$words', but: $output"
}
