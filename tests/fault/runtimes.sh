#!/bin/sh
# Runtimes that handle faults themselves behave on Moat as they do without it.
#
# usage: runtimes.sh LIBRARY RUNTIME
set -eu

library=$1 runtime=$2
sources=$(cd "$(dirname "$0")/runtimes" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# shellcheck disable=SC3045 # dash and bash both have it
ulimit -c 0

# check STATUS TEXT REPORTS COMMAND...: without Moat and with it, which adds that many reports.
check() {
    wanted_status=$1 text=$2 reports_on_moat=$3
    shift 3
    for preload in "" "$library"; do
        status=0
        LD_PRELOAD=$preload "$@" >output 2>&1 || status=$?
        reports=$(grep -c '^moat:' output || true)
        if [ "$status" != "$wanted_status" ] || ! grep -qF "$text" output ||
            [ "$reports" -ne "0${preload:+$reports_on_moat}" ]; then
            cat output
            echo "FAILED: status $status and $reports reports, with LD_PRELOAD=$preload" >&2
            exit 1
        fi
    done
}

case $runtime in
java)
    javac -J-XX:TieredStopAtLevel=1 -d . "$sources/Faults.java"
    check 0 "caught 34 and an overflow" 0 java -Xmx64m -XX:-UsePerfData -Xbatch Faults
    ;;
node)
    check 0 "1000 traps" 0 node "$sources/bounds.js"
    ;;
python)
    python=$(python3 -c 'import sys; print(sys.executable)')
    check 139 "Fatal Python error: Segmentation fault" 1 \
        "$python" -X faulthandler -c 'import faulthandler; faulthandler._read_null()'
    ;;
rust)
    rustc -o overflow "$sources/overflow.rs"
    check 134 "has overflowed its stack" 0 ./overflow
    check 134 "has overflowed its stack" 0 ./overflow thread
    ;;
*)
    echo "no runtime is named $runtime" >&2
    exit 2
    ;;
esac
