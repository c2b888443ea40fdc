# shellcheck shell=bash
# What the manual's commands take for granted. commands.py puts this before each block.

export TEXTFILE_DIRECTORY=.

# These would build the project again, so make only says what it would do.
make() {
    command make --dry-run -C "$ROOT" "$@" >/dev/null
}

sudo() {
    "$@"
}

journalctl() {
    cat moat.*.log
}

wait_for() {
    for _ in $(seq 600); do
        ! moat ctl "$1" get >/dev/null 2>&1 || return 0
        sleep 0.1
    done
    false
}

start_running() {
    moat run -o control=on -- ./server &
    RUNNING=$!
    wait_for $RUNNING
}

make_props() {
    tee app.c >server.c <"$ROOT/tests/docs/program.c"
    cc -g server.c -o server
    for name in my-job shop failing tests; do
        cp server $name
    done
    ln -s "$ROOT/build/sources/zlib" .
    ln -s "$ROOT/build/libmoat.so" mine.so
    awk '/^```/ { on = $0 == "```cpp" && !count++; next } on' "$ROOT/docs/sandbox.md" >unpack.cpp
    printf 'all:\n\tls\n' >Makefile
    printf 'version = 1\n[[workload]]\nname = "a"\ngroup = "programs"\ncommand = ["ls"]\n' >suite.toml
    moat bench --suite suite.toml -a glibc,moat --runs 2 --json old.json
    echo 'select 1;' >shop.sql
    mkdir symbols
    touch job.py lsan.supp moat.log
}
