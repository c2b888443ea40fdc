# shellcheck shell=sh source-path=SCRIPTDIR
# ripgrep is written in Rust, and searches on several threads, also with PCRE2's JIT.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
require rg ripgrep

rg --threads 4 --json '\b[a-z]+_t\b.*\(' /usr/include | rg '"type":"match"' | sort | cksum
rg --threads 4 --pcre2 --count '(?<=define )(\w+)\s+\1' /usr/include | sort | cksum
