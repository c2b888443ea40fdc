#!/bin/sh
# Runs one test program and judges its reports.
#
# usage: run.sh ALLOCATOR PRELOAD PRESET PROGRAM [ARGUMENT]...
#
# ALLOCATOR (moat, glibc, other or any) is who must serve malloc; the program checks that itself.
# PRELOAD is a library and PRESET one of Moat's presets; "none" leaves either unset.
# TEST_EMULATOR, if it is set, is a static program that runs PROGRAM.
# Every "moat:" line on stderr must have been announced by expect_report(), and the reverse.
# A bug is announced each time that it happens: a report with a count stands for its repeats too.
set -eu

allocator=$1 preload=$2 preset=$3
shift 3
unset LD_PRELOAD MOAT_OPTIONS
export MOAT_CONFIG=
if [ -n "${TEST_EMULATOR-}" ]; then
    case $1 in
    *=*) setting=$1 && shift && set -- "$setting" "$TEST_EMULATOR" "$@" ;;
    *) set -- "$TEST_EMULATOR" "$@" ;;
    esac
fi
[ "$preset" = none ] || set -- "MOAT_OPTIONS=preset=$preset" "$@"
[ "$preload" = none ] || set -- "LD_PRELOAD=$preload" "$@"

errors=$(mktemp)
trap 'rm -f "$errors"' EXIT
status=0
env "EXPECTED_ALLOCATOR=$allocator" "$@" 2>"$errors" || status=$?
cat "$errors" >&2

awk '
    # Strikes out up to `count` announcements that `report` fulfils, the oldest first.
    function account(report, count,    at) {
        for (at = oldest; at < announced && count > 0; at++) {
            if (at in expected && index(report, expected[at]) == 1) { delete expected[at]; count-- }
        }
        while (oldest < announced && !(oldest in expected)) oldest++
        if (count > 0) { print "FAILED: unexpected report: " report; failed = 1 }
    }
    BEGIN { announced = 0; oldest = 0 }
    sub(/^expected next: /, "") { expected[announced++] = $0; next }
    /(^|[^[:alnum:]_.])moat:/ {
        report = $0
        total = match($0, / \[[0-9]+ times\]$/) ? substr($0, RSTART + 2) + 0 : 1
        account(report, 1)
    }
    /^  bug [0-9a-f]+, process / {
        account(report, total - counted[$2, $4] - 1)
        counted[$2, $4] = total
    }
    END {
        for (at in expected) { print "FAILED: no report: " expected[at]; failed = 1 }
        exit failed
    }' "$errors" >&2
exit "$status"
