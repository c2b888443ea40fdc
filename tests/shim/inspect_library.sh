#!/bin/sh
# Checks one property of the built library file.
#
# usage: inspect_library.sh CHECK LIBRARY
set -eu
export LC_ALL=C

check=$1 library=$2
symbol_lists=$(dirname "$0")/../exports

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

listed_symbols() {
    cat "$symbol_lists"/*.txt | grep -v -e '^#' -e '^$' | sort
}

# The names in nm's output, without their versions.
names() {
    awk 'NF == 3 && $2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort -u
}

case $check in
exports_exactly_the_listed_symbols)
    exported=$(nm --dynamic --defined-only "$library" | names)
    missing=$(listed_symbols | grep -vxF "$exported" || true)
    extra=$(echo "$exported" | grep -vxF "$(listed_symbols)" || true)
    [ -z "$missing$extra" ] || fail "missing: [$missing] not listed: [$extra]"
    ;;
archive_defines_no_name_that_a_program_might_use)
    # Hidden visibility does not help here: in a static link every global name can collide.
    defined=$(nm --extern-only --defined-only "$library" | names)
    echo "$defined" | grep -qx malloc || fail "the archive does not define malloc"
    extra=$(echo "$defined" | grep -vxF "$(listed_symbols)" | grep -v -e '^moat_' -e '^_' \
        -e '\.' || true)
    [ -z "$extra" ] || fail "global names without the moat_ prefix: $extra"
    ;;
needs_only_libc_and_the_loader)
    needed=$(readelf --dynamic "$library" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')
    others=$(echo "$needed" | grep -v '^ld-linux' || true)
    [ "$others" = libc.so.6 ] || fail "needs: $needed"
    ;;
thread_local_data_is_initial_exec)
    relocations=$(readelf --relocs --wide "$library")
    echo "$relocations" | grep -qE 'TPOFF|TPREL' || fail "no initial-exec relocation"
    if echo "$relocations" | grep -E 'DTPMOD|TLSDESC|__tls_get_addr'; then
        fail "thread-local data is reached through the loader, which may call malloc"
    fi
    ;;
thread_local_data_is_tiny)
    # It comes out of every thread's stack, and of the loader's small reserve under dlopen.
    limit=256
    size=$(readelf --segments --wide "$library" | awk '$1 == "TLS" { print $6 }')
    [ -n "$size" ] || fail "no TLS segment"
    [ $((size)) -le $limit ] || fail "$((size)) bytes of thread-local data; the limit is $limit"
    ;;
*)
    fail "no check is named $check"
    ;;
esac
