#!/usr/bin/env bash
# Runs inside the system that system.sh makes.
set -euo pipefail
[[ -d /test/user ]] || exit 1 # never on a real machine
# shellcheck source=../../install/common.sh
. /test/common.sh
unset MOAT_CONFIG
export DEBIAN_FRONTEND=noninteractive

{
    dpkg --install /test/moat_*.deb
    install -d -m 1777 /var/log/moat
    awk '/^```/ { on = $0 == "```sh machine"; next } on' /test/production.md | sed 's/sudo //' | sh -e
    printf 'report = file:/var/log/moat/%%p\n[perl]\npreset = strict\n[sleep]\nenabled = off\n' \
        >>/etc/moat.conf
    apt-get update
    apt-get install --yes --no-install-recommends gcc libc6-dev make python3 systemd nginx-light
    apt-get install --yes --reinstall libc6 /test/moat_*.deb
} >install.log 2>&1 || fail "$(tail -n 30 install.log)"

cc -O2 -DWITH_HEADER user/app.c -lmoat -o /dev/null
cc user/app.c -o app
# shellcheck disable=SC2016 # for the inner programs
{
    expect 'is protected' env -i sh -c 'moat status $$'
    expect 'preset=strict' perl -e 'system "moat status $$"'
    expect 'is protected' setpriv --reuid=nobody sh -c 'moat status $$'
}
expect 'nobody' setpriv --reuid=nobody passwd --status # a setuid program
sleep 600 &
for _ in $(seq 100); do
    [[ $(moat status $! || true) != *'opted out'* ]] || break
    sleep 0.1
done
[[ $(moat status $! || true) == *'opted out'* ]] || fail "sleep has not opted out"
kill $!
! grep -s '' /var/log/moat/* || fail "there is a report"
! grep '^moat:' install.log || fail "there is a message"

expect 'went on' ./app
expect 'overflow blocked' cat /var/log/moat/*
! dpkg --remove moat 2>/dev/null >&2 || fail "the package went while it was preloaded"

# The recipe for a service must stand by itself.
rm /etc/ld.so.preload /etc/moat.conf
cc -fno-builtin /test/service.c -o /usr/local/bin/service-with-bugs
cp /test/*.service /etc/systemd/system
