#!/usr/bin/env bash
# Cross-compiles the runtime with the tests that exercise its NEON code, and runs them under qemu.
#
# usage: tests/aarch64.sh BUILD_FOLDER
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly out=$1
readonly compile=(aarch64-linux-gnu-gcc -O2 -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -fPIC
    -fno-builtin -Iinclude -Iruntime -Itests)
mkdir -p "$out"

"${compile[@]}" -fvisibility=hidden -shared -Wl,-z,now,-z,initfirst runtime/*/*.c -o "$out/libmoat.so"

# run PROGRAM SCENARIO...
run() {
    local program=$1
    shift
    "${compile[@]}" "tests/heap/$program.c" tests/heap/model.c \
        tests/support/{allocator,blocks,memory_use,probes,require,scenario,tasks}.c \
        -Wl,--no-as-needed "$out/libmoat.so" -o "$out/$program"
    for scenario; do
        echo "aarch64: $program.$scenario"
        tests/support/run.sh moat none none qemu-aarch64 -L /usr/aarch64-linux-gnu \
            "$out/$program" "$scenario"
    done
}

run random_calls one_thread threads_that_trade_blocks_and_come_and_go
run canaries each_of_the_first_sixteen_spare_bytes_counts no_block_holds_an_old_canary
run freed_memory poison_stays_in_its_slot a_small_block_waits_for_eight_more_frees
