"""Instructions for each malloc or free in a steady heap, as the heap or the threads grow."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from .allocators import Allocator
from .build import BenchError, native
from .launch import ENVIRONMENT, check_exit
from .results import Scaling

TIMEOUT_SECONDS = 600


class ValgrindError(BenchError):
    """The program did not run to its end under valgrind."""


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


def instructions_outside(program: Path, profile: Path) -> int:
    """Sums a callgrind profile over every object but the program: the allocator, and its libc."""
    total = 0
    in_program = False
    lines = iter(profile.read_text(errors="replace").splitlines())
    for line in lines:
        if line.startswith("ob="):
            in_program = Path(line.removeprefix("ob=")).resolve() == program.resolve()
        elif line.startswith("calls="):
            next(lines)  # The callee's cost, which is listed again under its own name.
        elif line[:1].isdigit() and not in_program:
            total += sum(map(int, line.split()[1:]))
    return total


def run_under_valgrind(
    label: str, arguments: list[str], settings: dict[str, str]
) -> subprocess.CompletedProcess[str]:
    if shutil.which("valgrind", path=ENVIRONMENT["PATH"]) is None:
        raise BenchError("valgrind is missing; run scripts/setup bench")
    try:
        outcome = subprocess.run(
            ["valgrind", "--quiet", *arguments],
            env=ENVIRONMENT | settings,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        check_exit(label, outcome.returncode, outcome.stderr)
    except subprocess.TimeoutExpired as error:
        raise ValgrindError(f"{label} did not end within {TIMEOUT_SECONDS} s") from error
    except BenchError as error:
        raise ValgrindError(str(error)) from error
    return outcome


def instructions_per_call(program: Path, allocator: Allocator, load: Load) -> float:
    label = f"scaling {' '.join(map(str, load))} on {allocator.name}"
    profile = Path("-".join(map(str, ("callgrind", allocator.name, *load))))
    arguments = [
        *("--tool=callgrind", "--collect-atstart=no"),
        *("--compress-strings=no", "--compress-pos=no", f"--callgrind-out-file={profile}"),
        *map(str, (program, *load)),
    ]
    outcome = run_under_valgrind(label, arguments, allocator.settings())
    if f"\nob={allocator.library.resolve()}\n" not in profile.read_text(errors="replace"):
        raise BenchError(f"{label}: no code of {allocator.library} ran")
    return instructions_outside(program, profile) / int(outcome.stdout)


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
