#!/bin/sh
# Runs a scenario under gdb, which must neither halt at a stop's signal nor keep it from a thread.
#
# usage: stopped_in_gdb.sh PROGRAM SCENARIO
set -eu

output=$(EXPECTED_ALLOCATOR=moat gdb -nx -batch -iex 'set debuginfod enabled off' -ex run \
    --args "$@" 2>&1) || true
case $output in
*'exited normally'*) ;;
*)
    echo "$output" >&2
    exit 1
    ;;
esac
