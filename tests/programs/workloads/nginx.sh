# shellcheck shell=sh source-path=SCRIPTDIR
# nginx as a compressing proxy in front of itself, under wrk, with a reload in the middle.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
PATH=$PATH:/usr/sbin
require nginx nginx-light
require wrk wrk

readonly port=$((20000 + $$ % 10000))
seq 5000 >page.txt
cat >nginx.conf <<END
worker_processes 2;
pid nginx.pid;
error_log error.log;
events {}
http {
    access_log access.log;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server { listen unix:$PWD/back.sock; root $PWD; }
    server {
        listen 127.0.0.1:$port;
        gzip on;
        gzip_types text/plain;
        location ~ ^/a/(.*) { proxy_pass http://unix:$PWD/back.sock:/\$1; }
    }
}
END
server() {
    nginx -p "$PWD" -e error.log -c nginx.conf "$@"
}

server # fails unless it holds the port, so wrk meets no other server
trap 'server -s stop' EXIT
for _ in 1 2; do
    wrk --threads 2 --connections 64 --duration 10s --header 'Accept-Encoding: gzip' \
        "http://127.0.0.1:$port/a/page.txt" >>wrk.log
    server -s reload
done
if grep -e 'moat:' -e 'Non-2xx' -e 'exited on signal' error.log wrk.log >&2; then
    fail "there is an error in the logs"
fi
[ "$(wc -l <access.log)" -gt 2000 ] || fail "too few requests were served"
awk '/GET/ { print $7, $9 }' access.log | sort -u | grep ' 200$'
