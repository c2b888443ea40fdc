#!/usr/bin/env bash
# Runs under the systemd of the system that system.sh makes.
set -euo pipefail
[[ -d /test/user ]] || exit 1 # never on a real machine
# shellcheck source=../../install/common.sh
. /test/common.sh

alerted() {
    for _ in $(seq 100); do
        ! journalctl --unit moat-alert --output cat | grep -q "$1" || return 0
        sleep 0.1
    done
    fail "no alert for $1: $(journalctl --lines 40)"
}

systemctl start shop
! moat status "$(systemctl show --value -p MainPID shop)" || fail "it is on Moat already"

# The blocks of the manual, as they stand.
awk '/^```/ { on = $0 == "```sh systemd"; next } on' /test/production.md >recipe
# shellcheck source=/dev/null
. <(sed 's/^sudo //; s/| sudo /| /; s/^systemctl restart .*/&; sleep 2/' recipe)
alerted 'shop.service: moat: test continued'

pid=$(systemctl show --value -p MainPID shop)
expect $'Seccomp:\t2' cat "/proc/$pid/status"
expect $'Uid:\t65534' cat "/proc/$pid/status"
for preset in default strict; do
    moat ctl "$pid" set "preset=$preset" trimmer=on
    kill -USR1 "$pid"
    alerted 'shop.service: moat: overflow blocked: memset'
    alerted 'shop.service: moat: invalid-free blocked'
    expect 'default heap' moat ctl "$pid" stats
    moat ctl "$pid" verify
    moat ctl "$pid" leaks
done
expect 'is protected' moat status "$pid"

# A real server, whose workers change their user.
install -D -m 644 /usr/share/moat/systemd/moat.conf /etc/systemd/system/nginx.service.d/moat.conf
printf '[Service]\nPrivateTmp=yes\nProtectSystem=strict\nSystemCallFilter=@system-service
ReadWritePaths=/run /var/log/nginx /var/lib/nginx\n' >/etc/systemd/system/nginx.service.d/confine.conf
systemctl daemon-reload
systemctl restart nginx
expect nginx python3 -c 'import urllib.request as r; print(r.urlopen("http://127.0.0.1").read())'
read -ra workers < <(pidof nginx)
moat status "${workers[@]}"
moat ctl "${workers[0]}" test-report
alerted 'nginx.service: moat: test continued'
echo passed
