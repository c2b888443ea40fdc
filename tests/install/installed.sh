#!/usr/bin/env bash
# Installs what is in the checkout's build folder, and uses that with the checkout out of sight.
#
# usage: installed.sh make | packages
set -euo pipefail
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
root=$(realpath "$here/../..")

if ! unshare --map-root-user --mount true; then
    echo "SKIPPED: needs user namespaces, to hide the checkout"
    exit 77
fi

# The wasm back end takes wabt from the user.
use_without_checkout() {
    mkdir -p wabt
    cp "$here"/{common,use}.sh .
    # shellcheck disable=SC2016 # for the inner shell
    MOAT_WASM2C=$scratch/wabt/bin/wasm2c unshare --map-root-user --mount sh -ec \
        'mount --bind "$0/build/wabt" wabt; mount -t tmpfs none "$0"; ./use.sh "$1"' "$root" "$1"
}

if [[ $1 == make ]]; then
    make --silent -C "$root" install "DESTDIR=$scratch/stage" PREFIX=/opt/moat >/dev/null
    use_without_checkout "$scratch/stage/opt/moat"
    exit
fi

"$root/packaging/build" "$root/build" . >/dev/null
mkdir moved
tar --extract --file moat-*.tar.xz --directory moved --strip-components 1
use_without_checkout "$scratch/moved"

expect 'libc6 (>= ' dpkg-deb --field moat_*.deb Depends
dpkg-deb --extract moat_*.deb unpacked
use_without_checkout "$scratch/unpacked/usr"
expect inferno cat unpacked/usr/share/doc/moat/NOTICES
