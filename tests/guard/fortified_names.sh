#!/bin/sh
# Checks that Moat has every _chk function of the glibc that it loads, or a reason not to.
#
# usage: fortified_names.sh LIBRARY
set -eu
export LC_ALL=C

excused='
__chk_fail          only aborts
__stack_chk_fail    only aborts
__fdelt_chk         checks the number of a descriptor, and is given no pointer
__longjmp_chk       checks that the frame still exists, and has no buffer
'

names() {
    nm --dynamic --defined-only "$1" | awk '{ sub(/@.*/, "", $3) } $3 ~ /_chk/ { print $3 }' | sort -u
}

glibc=$(names "$(ldd "$1" | awk '$1 == "libc.so.6" { print $3 }')")
covered=$(names "$1"; echo "$excused" | awk 'NF { print $1 }')
echo "$glibc" | grep -qx __read_chk || { echo "FAILED: glibc's symbols were not found" >&2; exit 1; }
if echo "$glibc" | grep -vxF "$covered" >&2; then
    echo "FAILED: the functions above are neither guarded nor excused" >&2
    exit 1
fi
