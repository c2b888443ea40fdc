#!/usr/bin/env bash
# Cross-compiles the runtime with the tests of its NEON code, its guard, its caches and its
# unwinder, and runs them in qemu.
#
# usage: tests/aarch64.sh BUILD_FOLDER
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly out=$1
readonly compile=(aarch64-linux-gnu-gcc -O2 -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -fPIC
    -fno-builtin -Iinclude -Iruntime -Itests)
mkdir -p "$out"

"${compile[@]}" -fvisibility=hidden -DHAS_VERSIONS -shared runtime/*/*.c \
    -Wl,-z,now,-z,initfirst,--version-script=runtime/guard/versions.map -o "$out/libmoat.so"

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

# guard PROGRAM [SOURCE OR LIBRARY]...: runs its scenarios. The emulator judges a system call's
# pointers before the kernel can, so those of polling are left out, as are transfers and messages.
# realpath has only one version here.
guard() {
    local program=$1
    shift
    "${compile[@]}" "tests/guard/$program.c" "$out/support.o" \
        -Wl,--no-as-needed "$out/libmoat.so" "$@" -o "$out/$program"
    sed -nE '/are_polled|first_realpath/d; s/^(MOAT_)?SCENARIO\((.*)\) \{/\2/p' \
        "tests/guard/$program.c" | while read -r scenario; do
        echo "aarch64: $program.$scenario"
        tests/support/run.sh moat none none qemu-aarch64 -L /usr/aarch64-linux-gnu \
            "$out/$program" "$scenario" </dev/null
    done
}

"${compile[@]}" -DPLUGIN_DIRECTORY='""' -r -nostdlib -o "$out/support.o" \
    tests/support/{allocator,blocks,memory_use,plugin_loader,probes,require,scenario,tasks,violations}.c
"${compile[@]}" -shared tests/guard/interposer.c -o "$out/libinterposer.so"

guard next_definition "$out/libinterposer.so"
guard string_calls tests/guard/string_reference.c
for program in string_cases string_promises numbers conversions results fortified_calls; do
    guard "$program"
done
for program in printing print_names print_fuzz scanning scan_fuzz stream_reading stream_writing; do
    guard "$program" tests/guard/stream_fixtures.c
done

# The emulator does not pass on advice to take pages, so the kernel's part is left out.
for program in discardable_blocks cache_model cache_threads; do
    "${compile[@]}" "tests/reclaim/$program.c" tests/reclaim/cache_support.c "$out/support.o" \
        -Wl,--no-as-needed "$out/libmoat.so" -o "$out/$program"
    sed -n 's/^MOAT_SCENARIO(\(.*\)) {/\1/p' "tests/reclaim/$program.c" | while read -r scenario; do
        echo "aarch64: $program.$scenario"
        tests/support/run.sh moat none none qemu-aarch64 -L /usr/aarch64-linux-gnu \
            "$out/$program" "$scenario" </dev/null
    done
done

# The unwinder by itself, with and without signed return addresses.
for protection in none standard; do
    layer=$out/stack_$protection.o
    "${compile[@]}" "-mbranch-protection=$protection" -Dpage_size=layer_page_size -r -nostdlib \
        runtime/stack/*.c runtime/os/{modules,pages,random,text}.c -o "$layer"
    for program in unwinding interrupted; do
        "${compile[@]}" "-mbranch-protection=$protection" -funwind-tables "$layer" \
            tests/stack/{"$program",frames,start}.c \
            tests/support/{allocator,blocks,memory_use,require,scenario,tasks}.c -o "$out/$program"
        # The emulator has no vDSO, and no way to step.
        sed -n '/vdso\|every_instruction/d; s/^SCENARIO(\(.*\)) {/\1/p' "tests/stack/$program.c" | while read -r scenario; do
            echo "aarch64: $program.$scenario, protection $protection"
            tests/support/run.sh glibc none none qemu-aarch64 -cpu max,pauth-impdef=on \
                -L /usr/aarch64-linux-gnu "$out/$program" "$scenario"
        done
    done
done
