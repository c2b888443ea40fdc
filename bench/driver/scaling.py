"""Instructions for each malloc or free in a steady heap, as the heap or the threads grow."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from . import valgrind
from .allocators import Allocator
from .build import BenchError, native
from .results import Scaling


class Load(NamedTuple):
    """The arguments of native/scaling.c."""

    sizes: str
    threads: int
    blocks_per_thread: int
    steps_per_thread: int


CASES = {
    "small blocks": (Load("small", 1, 10_000, 200_000), Load("small", 1, 100_000, 200_000)),
    "large blocks": (Load("large", 1, 200, 10_000), Load("large", 1, 2_000, 10_000)),
    "threads": (Load("small", 4, 2_000, 16_000), Load("small", 40, 2_000, 16_000)),
}


def describe(case: str) -> str:
    base, tenfold = CASES[case]
    if base.threads != tenfold.threads:
        return f"{base.threads} to {tenfold.threads} {case}"
    return f"{base.blocks_per_thread:,} to {tenfold.blocks_per_thread:,} {case}"


def instructions_outside(program: Path, profile: str) -> int:
    """Sums a callgrind profile over every object but the program: the allocator, and its libc."""
    total = 0
    in_program = False
    lines = iter(profile.splitlines())
    for line in lines:
        if line.startswith("ob="):
            in_program = Path(line.removeprefix("ob=")).resolve() == program.resolve()
        elif line.startswith("calls="):
            next(lines)  # The callee's cost, which is listed again under its own name.
        elif line[:1].isdigit() and not in_program:
            total += sum(map(int, line.split()[1:]))
    return total


def instructions_per_call(program: Path, allocator: Allocator, load: Load) -> float:
    label = f"scaling {' '.join(map(str, load))} on {allocator.name}"
    flags = ["--collect-atstart=no", "--compress-strings=no", "--compress-pos=no"]
    command = [*flags, *map(str, (program, *load))]
    calls, profile = valgrind.run(label, "callgrind", command, allocator.settings())
    if allocator.library and f"\nob={allocator.library}\n" not in profile:
        raise BenchError(f"{label}: no code of {allocator.library} ran")
    return instructions_outside(program, profile) / int(calls)


def measure(allocator: Allocator) -> list[Scaling]:
    program = native("scaling")
    # Counts, unlike times, can be taken side by side.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        counts = {
            case: [pool.submit(instructions_per_call, program, allocator, load) for load in loads]
            for case, loads in CASES.items()
        }
    return [
        Scaling(case, allocator.name, base.result(), tenfold.result())
        for case, (base, tenfold) in counts.items()
    ]
