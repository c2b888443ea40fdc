#!/usr/bin/env bash
# Uses an installed Moat in each way that there is.
#
# usage: use.sh PREFIX
set -euo pipefail
readonly prefix=$1
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig
readonly blocked='moat: overflow blocked: memset() would write 12 bytes to a block of 8'

cc user/app.c -o plain
expect "$blocked" moat run -- ./plain
expect "is in $prefix/lib/libmoat.so.0" moat run -- sh -c 'moat status $$'
expect "Moat $(pkg-config --modversion moat) " moat run -- sh -c 'moat status $$'
expect "moat $(pkg-config --modversion moat)" moat --version

read -ra flags < <(pkg-config --cflags --libs moat)
cc -DWITH_HEADER user/app.c "${flags[@]}" -o linked
expect '[libmoat.so.0]' readelf --dynamic linked
expect "$blocked" env "LD_LIBRARY_PATH=$prefix/lib" ./linked
read -ra flags < <(pkg-config --static --cflags --libs moat)
cc -static -DWITH_HEADER user/app.c "${flags[@]}" -o static
expect 'room 8' ./static

moat cc -DWITH_HEADER user/app.c -o checked
expect 'the program would write 1 byte' ./checked store
expect 'enabled=off is ignored' env MOAT_OPTIONS=enabled=off ./checked store

cmake -S user -B build -G Ninja "-DCMAKE_PREFIX_PATH=$prefix" --log-level=WARNING >/dev/null
cmake --build build -- --quiet
expect "$blocked" build/with_moat
expect 'room 8' build/with_static
expect 'sums 3 7' build/host

for page in moat moat-run moat-status moat.conf libmoat; do
    expect NAME man --manpath "$prefix/share/man" "$page"
done
# shellcheck disable=SC2016 # for the inner shell
expect --preset bash -c '. "$0"; COMP_WORDS=(moat run --pre) COMP_CWORD=2; _moat moat --pre run
    echo "${COMPREPLY[@]}"' "$prefix/share/bash-completion/completions/moat"
expect status cat "$prefix"/share/zsh/*/_moat "$prefix"/share/fish/*/moat.fish
