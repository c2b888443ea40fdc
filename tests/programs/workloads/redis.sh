# shellcheck shell=sh source-path=SCRIPTDIR
# A Redis server of our own on loopback: a fixed data set, a benchmark, and a save under load.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
require redis-server redis-server
require redis-cli redis-tools
require redis-benchmark redis-tools

server='' benchmark=''
end_processes() {
    for process in $benchmark $server; do
        kill -KILL "$process" 2>/dev/null || true
    done
}
trap end_processes EXIT

# usage: wait_until COMMAND...
wait_until() {
    for _ in $(seq 1200); do
        if "$@"; then
            return
        fi
        sleep 0.05
    done
    fail "gave up waiting for: $*"
}

server_is_ready() {
    grep -q 'Ready to accept connections' server.log
}

server_is_ready_or_refused() {
    server_is_ready || grep -q 'Address already in use' server.log
}

# No client connects until our own server's log says that it holds the port.
start_server() {
    for attempt in $(seq 20); do
        port=$((20000 + ($$ + 101 * attempt) % 10000))
        : >server.log
        redis-server --bind 127.0.0.1 --port "$port" --dir "$PWD" --save '' --logfile server.log \
            --enable-debug-command local --lazyfree-lazy-user-del yes &
        server=$!
        wait_until server_is_ready_or_refused
        if server_is_ready; then
            return
        fi
        wait "$server" || server=''
    done
    fail "found no free port"
}

stop_server() {
    client shutdown nosave
    wait "$server" || fail "the server ended with status $?: $(cat server.log)"
    server=''
}

client() {
    redis-cli -e -h 127.0.0.1 -p "$port" "$@"
}

# Works in database 1, apart from the fixed data set.
load() {
    redis-benchmark -h 127.0.0.1 -p "$port" --dbnum 1 --csv "$@" >>benchmark.csv
}

load_has_begun() {
    [ "$(client -n 1 dbsize)" -gt 0 ]
}

save_has_ended() {
    client info persistence | grep -q '^rdb_bgsave_in_progress:0'
}

# The benchmark's keys are random, so they go first. A background thread frees them.
digest_of_fixed_data() {
    client -n 1 flushdb async >/dev/null
    client debug digest
}

start_server
awk -f "$WORKLOADS/generate_commands.awk" | client --pipe
client eval "local total = 0
    for _, key in ipairs(redis.call('keys', 'hash:*')) do
        total = total + #cjson.encode(redis.call('hgetall', key))
    end
    return total" 0
client dbsize
digest=$(client debug digest)
echo "digest $digest"

load -n 30000 -r 20000 -d 300 -P 16 -c 20 -t set,get,lpush,lpop,sadd,hset,zadd,mset &
benchmark=$!
wait_until load_has_begun
client bgsave
wait_until save_has_ended
client info persistence | grep '^rdb_last_bgsave_status:ok'
wait "$benchmark"
benchmark=''

load -n 10000 -c 20 incr requests
echo "requests served: $(client -n 1 get requests)"
[ "$(digest_of_fixed_data)" = "$digest" ] || fail "the load changed the fixed data"
stop_server

start_server
[ "$(digest_of_fixed_data)" = "$digest" ] || fail "the saved data differs"
stop_server
