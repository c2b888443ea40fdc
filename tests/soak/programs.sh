#!/usr/bin/env bash
# Big programs give the same results on Moat as on glibc, with default options and no report.
#
# usage: programs.sh [NAME]...
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# The processes that must be seen on Moat.
declare -rA workloads=([postgres]="postgres pgbench" [nginx]="nginx wrk" [java]=java [go]=hugo
    [rust]=rg [ffmpeg]=ffmpeg [build]="cmake make cc1 ld")

# PostgreSQL and Chromium's sandbox refuse root, and nobody may not be let into the checkout.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r CMakeLists.txt README.md cmake examples include runtime tests "$copy"
cp -P build/moat build/libmoat.so* "$copy"
cc -shared -fPIC -fno-builtin -D_GNU_SOURCE -Iinclude tests/programs/witness.c tests/support/allocator.c \
    -o "$copy/witness.so"
chmod -R a+rwX "$copy"
cd "$copy"
user=(env PATH=/usr/bin:/bin)
((EUID != 0)) || user+=(setpriv --reuid=nobody --regid=nogroup --clear-groups)

(($#)) || set -- browsers "${!workloads[@]}"
for name; do
    if [[ $name == browsers ]]; then
        "${user[@]}" python3 tests/soak/browsers.py "$copy/moat"
        continue
    fi
    read -ra processes <<<"${workloads[$name]}"
    for way in glibc default; do
        "${user[@]}" tests/programs/compare.sh "$copy"/{libmoat.so,witness.so,results} "$name" $way \
            "${processes[@]}" >"$copy/log" || { cat "$copy/log" && false; }
    done
    echo "$name: the same results, and no report"
done
