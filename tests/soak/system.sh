#!/usr/bin/env bash
# Makes a Debian system in a folder, installs the .deb, and puts Moat in that system's own
# ld.so.preload. There it installs packages, compiles, boots systemd, and follows the recipes of
# docs/production.md. Needs root. This machine's own settings stay as they are.
set -euo pipefail
# shellcheck source=../install/common.sh
. "$(dirname "$0")/../install/common.sh"
root=$(realpath "$here/../..")
((EUID == 0)) || fail "this needs root, for debootstrap and systemd-nspawn"

readonly system=$scratch/system contain=(systemd-nspawn --quiet --register=no --keep-unit
    "--directory=$scratch/system" --console=pipe --link-journal=no --timezone=off)

# shellcheck disable=SC2016 # the fields are apt's
read -r mirror release < <(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' \
    'Component: main' | grep -m1 '/debian/ ')
debootstrap --variant=minbase "$release" "$system" "$mirror" >debootstrap.log ||
    fail "$(tail debootstrap.log)"
apt-config dump Acquire | grep -i proxy >"$system/etc/apt/apt.conf.d/proxy" || true
cp /etc/hosts "$system/etc"

mkdir "$system/test"
"$root/packaging/build" "$root/build" "$system/test" >/dev/null
cp -r "$here"/{common.sh,user} "$root"/tests/soak/inside/* "$root"/docs/production.md "$system/test"

"${contain[@]}" --resolv-conf=copy-host /test/machine_wide.sh </dev/null
echo "ld.so.preload: packages were installed and a program compiled, with no report"

timeout --kill-after=10 300 "${contain[@]}" --private-network --boot -- \
    systemd.unit=trial.service >boot.log </dev/null || true
[[ $(tail -n1 "$system/test/services.log") == passed ]] ||
    fail "under systemd: $(cat boot.log "$system/test/services.log")"
echo "systemd: the confined service is protected, and its report became an alert"
