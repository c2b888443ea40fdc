"""Counts shared writes and lock acquisitions at 64 threads, with the programs in bench/sharing."""

import os
import subprocess
from bisect import bisect_right
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .build import BENCH, C_FLAGS, ENVIRONMENT, GENERATED, BenchError, compile_c, is_stale, note
from .results import Count

LOADS = {
    "steady": "own blocks, steady heap",
    "bursts": "own blocks, in bursts",
    "passing": "blocks passed on",
    "large": "large blocks",
}
RUNTIME = BENCH.parent / "runtime"
INCLUDES = ("-D_GNU_SOURCE=", f"-I{RUNTIME}", f"-I{BENCH.parent / 'include'}")
# The libc guard only reads, so it is left out.
LAYERS = sorted({source.parent.name for source in RUNTIME.glob("*/*.c")} - {"guard"})
WRAPPED = ("memset", "memcpy", "memmove", "lock_acquire")
PROGRAM = GENERATED / "bin" / "sharing"
MILLION = 1_000_000


def instrument(source: Path) -> Path:
    target = GENERATED / "sharing" / f"{source.parent.name}-{source.stem}.o"
    if is_stale(target, source, *RUNTIME.glob("*/*.h"), Path(__file__)):
        flags = ["-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0", "-Wno-tsan"]
        # Without tail calls, each hook's return address lies in the function that is to blame.
        flags += ("-fno-optimize-sibling-calls", "-fno-builtin-malloc", "-fno-builtin-calloc")
        compile_c(target, "-c", "-std=gnu11", "-O2", "-g", *INCLUDES, *flags, str(source))
    return target


def build() -> None:
    sources = [source for layer in LAYERS for source in sorted(RUNTIME.glob(f"{layer}/*.c"))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(instrument, sources))
    wraps = "-Wl," + ",".join(f"--wrap={name}" for name in WRAPPED)
    files = map(str, (*BENCH.glob("sharing/*.c"), *objects))
    compile_c(PROGRAM, *C_FLAGS, *INCLUDES, "-no-pie", wraps, *files)


def output_of(*command: str | Path, text: str = "") -> list[str]:
    outcome = subprocess.run(
        command, input=text, env=ENVIRONMENT, capture_output=True, text=True, check=False
    )
    if outcome.returncode != 0 or "moat:" in outcome.stderr:
        raise BenchError(f"{' '.join(map(str, command))} failed: {outcome.stderr}")
    return outcome.stdout.splitlines()


def name_data(addresses: set[int]) -> dict[int, str]:
    symbols = [
        line.split() for line in output_of("nm", "--numeric-sort", "--defined-only", PROGRAM)
    ]
    starts = [int(symbol[0], 16) for symbol in symbols]
    names = {address: symbols[bisect_right(starts, address) - 1][2] for address in addresses}
    return names | {0: "metadata"}


def name_code(addresses: list[int]) -> dict[int, str]:
    # A return address is that of the instruction after the call.
    calls = "".join(f"{address - 1:x}\n" for address in addresses)
    lines = output_of("addr2line", "--functions", "--basenames", "--exe", PROGRAM, text=calls)
    return {
        address: f"{function} in {place.partition(':')[0]}"
        for address, function, place in zip(addresses, lines[::2], lines[1::2], strict=True)
    }


def count(load: str) -> list[Count]:
    records: dict[str, list[list[int]]] = {"calls": [], "line": [], "site": []}
    for kind, *numbers in map(str.split, output_of(PROGRAM, load)):
        records[kind].append(list(map(int, numbers)))
    data = name_data({site[1] for site in records["site"]})
    code = name_code(list({site[2] for site in records["site"]}))
    writes: Counter[tuple[bool, str, str]] = Counter()
    locks: Counter[tuple[bool, str, str]] = Counter()
    for is_global, line_writes in records["line"]:
        writes[bool(is_global), "", ""] += line_writes
    for is_global, address, caller, shared_writes, site_locks in records["site"]:
        writes[bool(is_global), data[address], code[caller]] += shared_writes
        locks[bool(is_global), data[address], code[caller]] += site_locks
    scale = MILLION / records["calls"][0][0]
    # A load that shares nothing still has its rows.
    keys = sorted({*writes, (False, "", ""), (True, "", "")})
    return [Count(load, *key, writes[key] * scale, locks[key] * scale) for key in keys]


def measure() -> list[Count]:
    note("building the library with a hook at each load and store")
    build()
    note("counting shared writes and locks")
    return [each for load in LOADS for each in count(load)]
