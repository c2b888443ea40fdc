"""zlib, libpng and libjpeg-turbo in sandboxes, and what a sandbox itself costs."""

import os
import subprocess
import sys

from . import processes
from .build import BENCH, BUILD, GENERATED, BenchError, note
from .results import Reading

PROGRAM = GENERATED / "bin" / "sandbox-codecs"
RUNS = 11

# The program's sides. They stand where other readings have an allocator.
PLAIN = "plain"
NONE = "none"
WASM = "wasm"
PROCESS = "process"
SPINNING = "process-spin"
FRESH_WASM = "wasm-fresh"
FRESH_PROCESS = "process-fresh"


def build(target: str) -> None:
    """Builds one of CMake's targets that need the sandbox."""
    for command in (
        ["cmake", "-S", str(BENCH.parent), "-B", str(BUILD), "-DMOAT_SANDBOX=ON"],
        ["cmake", "--build", str(BUILD), "--parallel", str(os.cpu_count()), "--target", target],
    ):
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode != 0:
            print(done.stdout, file=sys.stderr)
            raise BenchError(f"cannot build {target}; see whether make sandbox works")


def measure(runs: int) -> list[Reading]:
    note("building the sandboxed codecs")
    build("bench_sandbox_codecs")
    note("decoding in sandboxes")
    output, _ = processes.run([str(PROGRAM), "--readings", "--rounds", str(runs)], {})
    return [
        Reading(case, side, int(number), float(value))
        for case, side, number, value in map(str.split, output.decode().splitlines())
    ]
