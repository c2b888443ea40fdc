#!/bin/sh
# Runs one test program and judges its reports.
#
# usage: run.sh ALLOCATOR PRELOAD PRESET PROGRAM [ARGUMENT]...
#
# ALLOCATOR (moat, glibc, other or any) is who must serve malloc; the program checks that itself.
# PRELOAD is a library and PRESET one of Moat's presets; "none" leaves either unset.
# Every "moat:" line on stderr must have been announced by expect_report(), and the reverse.
set -eu

allocator=$1 preload=$2 preset=$3
shift 3
unset LD_PRELOAD MOAT_OPTIONS MOAT_CONFIG
[ "$preset" = none ] || set -- "MOAT_OPTIONS=preset=$preset" "$@"
[ "$preload" = none ] || set -- "LD_PRELOAD=$preload" "$@"

errors=$(mktemp)
trap 'rm -f "$errors"' EXIT
status=0
env "EXPECTED_ALLOCATOR=$allocator" "$@" 2>"$errors" || status=$?
cat "$errors" >&2

awk '
    BEGIN { announced = 0; seen = 0 }
    sub(/^expected next: /, "") { expected[announced++] = $0; next }
    /(^|[^[:alnum:]_.])moat:/ {
        if (seen < announced && index($0, expected[seen]) == 1) { seen++; next }
        print "FAILED: unexpected report: " $0
        failed = 1
    }
    END {
        for (; seen < announced; seen++) { print "FAILED: no report: " expected[seen]; failed = 1 }
        exit failed
    }' "$errors" >&2
exit "$status"
