#!/bin/sh
# Runs workloads/NAME.sh with every process on one allocator.
#
# usage: compare.sh LIBMOAT WITNESS RESULTS NAME WAY PROCESS...
#
# The way "glibc" records the workload's output in the folder RESULTS. Any other way is a preset of
# Moat's, and must give that output again. Each PROCESS must have run.
set -eu

libmoat=$1 witness=$2 results=$3 name=$4 way=$5
shift 5
workloads=$(cd "$(dirname "$0")/workloads" && pwd)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$results" "$scratch/work"

fail() {
    echo "FAILED: $name on $way: $*" >&2
    exit 1
}

if [ "$way" = glibc ]; then
    # Preloading libc puts its malloc ahead of any that the program links, as Debian's Redis does.
    allocator=glibc preload=libc.so.6 options=
    rm -f "$results/$name"
else
    allocator=moat preload=$libmoat options=preset=$way
fi

status=0
(
    cd "$scratch/work"
    exec env -i PATH="$PATH" HOME="$PWD" TMPDIR="$PWD" LC_ALL=C TZ=UTC WORKLOADS="$workloads" \
        WITNESS_LOG="$scratch/witnessed" LD_PRELOAD="$preload $witness" MOAT_OPTIONS="$options" \
        sh -eu "$workloads/$name.sh"
) </dev/null >"$scratch/output" 2>"$scratch/errors" || status=$?
cat "$scratch/output" "$scratch/errors"

[ "$status" -eq 0 ] || fail "the workload ended with status $status"
# Workloads are silent on stderr, so this catches a failure inside a pipeline as well as a report.
[ ! -s "$scratch/errors" ] || fail "there is a report, or other text, on stderr"
[ -s "$scratch/output" ] || fail "the workload printed no results"

if grep -v "^$allocator " "$scratch/witnessed" >&2; then
    fail "these processes did not run on $allocator"
fi
for process in "$@"; do
    grep -qxF "$allocator $process" "$scratch/witnessed" || fail "$process was never seen"
done

if [ "$way" = glibc ]; then
    cp "$scratch/output" "$results/$name"
else
    diff -u "$results/$name" "$scratch/output" || fail "the results differ from those on glibc"
fi
