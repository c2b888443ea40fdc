#!/usr/bin/env bash
# Checks that the first error for each misuse in misuses.cpp says what to do.
#
# usage: misuses.sh COMPILER FLAG...
set -euo pipefail

source=$(dirname "${BASH_SOURCE[0]}")/misuses.cpp
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Reading the headers once saves most of the time.
echo '#include "subject_sandbox.hpp"' >"$work/headers.hpp"
"$@" -std=c++17 -x c++-header "$work/headers.hpp" -o "$work/headers.hpp.gch"
readonly compile=("$@" -std=c++17 -fsyntax-only -include "$work/headers.hpp" "$source")

"${compile[@]}" -DMISUSE=0
checked=0
while read -r number expected; do
    first=$("${compile[@]}" "-DMISUSE=$number" 2>&1 | grep 'error: ' | sed -n 1p || true)
    if [[ $first != *"moat: "*"$expected"* ]]; then
        echo "misuse $number should say '$expected', but gave: ${first:-no error}" >&2
        exit 1
    fi
    checked=$((checked + 1))
done < <(sed -nE 's|^#(el)?if MISUSE == ([0-9]+) +// |\2 |p' "$source")
((checked == $(grep -c 'MISUSE ==' "$source")))
