#!/bin/sh
# Checks that the tables of the manual name exactly the functions that the guard exports.
#
# usage: documented_names.sh MANUAL OBJECT...
set -eu
export LC_ALL=C
manual=$1
shift

# The first column, in the tables of functions.
documented=$(awk -F'|' '/^## System calls/ { exit } /^\| `/ { print $2 }' "$manual" |
    tr ',' '\n' | awk -F'`' 'NF > 1 { print $2 }' | sort -u)
# freopen is not checked: it only lets reports follow stderr.
exported=$(readelf --wide --symbols "$@" |
    awk '$4 == "FUNC" && $5 == "GLOBAL" && $6 == "DEFAULT" && $7 != "UND" { sub(/@.*/, "", $8); print $8 }' |
    grep -vx 'freopen\(64\)\?' | sort -u)

status=0
echo "$exported" | grep -qx memcpy || { echo "FAILED: the guard's symbols were not found" >&2; exit 1; }
echo "$exported" | grep -vxF "$documented" | sed 's/^/FAILED: not in the manual: /' | grep . >&2 && status=1
echo "$documented" | grep -vxF "$exported" | sed 's/^/FAILED: not exported: /' | grep . >&2 && status=1
exit $status
