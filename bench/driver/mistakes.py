"""Makes each mistake of native/mistakes.c on an allocator, and classes what is seen."""

import os
import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import recompiled
from .allocators import Allocator
from .build import ENVIRONMENT, BenchError, native
from .results import Trial

# Powers of two fill a peer's slot exactly, and the others leave spare bytes.
SIZES = (8, 60, 500, 4096, 70_000, 1 << 20)
# Addresses differ from run to run, and one harmless run can be luck.
RUNS_FOR_BLOCKED = 3
BROKEN_BENCH = 3
# It is to end as the allocators do.
ASAN_OPTIONS = "abort_on_error=1:symbolize=0:handle_segv=0:detect_leaks=0"

BLOCKED = "blocked"
ABORTED = "aborted"
ABORTED_LATE = "aborted late"
CRASHED = "crashed"
MISSED = "missed"
OUTCOMES = (BLOCKED, ABORTED, ABORTED_LATE, CRASHED, MISSED)

LEGEND = f"""\
Each mistake is made in a process of its own, with blocks of \
{", ".join(map(str, SIZES))} bytes. A number counts sizes, where they differ. \
Harm is a changed byte outside the block or in a freed one, such a byte obtained, or memory with \
two owners. **{BLOCKED}**: the program went on, and there was no harm, in each of \
{RUNS_FOR_BLOCKED} runs. **{ABORTED}**: the \
allocator ended it before any harm; **late**, after. **{CRASHED}**: a fault or a hang ended it. \
**{MISSED}**: it went on after the harm."""


def classify(exit_code: int, words: list[str]) -> str:
    if exit_code == 0 and "done" in words:
        return MISSED if "harm" in words else BLOCKED
    if exit_code == -signal.SIGABRT:
        return ABORTED_LATE if "harm" in words else ABORTED
    return CRASHED


def observe(program: Path, allocator: Allocator, number: int, size: int) -> str:
    # Nobody reads the reports, and naming their frames would take most of the time.
    options = allocator.options_with("report=none")
    process = subprocess.run(
        [program, str(number), str(size)],
        env=ENVIRONMENT
        | allocator.settings()
        | {"MOAT_OPTIONS": options, "ASAN_OPTIONS": ASAN_OPTIONS},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    words = process.stdout.split()
    # Once the heap is damaged, a malloc that fails is the mistake's doing.
    if "started" not in words or (process.returncode == BROKEN_BENCH and "harm" not in words):
        raise BenchError(
            f"mistakes {number} {size} could not be tried on {allocator.name}: "
            f"status {process.returncode}\n{process.stderr}"
        )
    return classify(process.returncode, words)


def try_out(program: Path, allocator: Allocator, number: int, listed: str, size: int) -> Trial:
    is_promised, name = listed.split(" ", 1)
    outcomes = (observe(program, allocator, number, size) for _ in range(RUNS_FOR_BLOCKED))
    outcome = next((each for each in outcomes if each != BLOCKED), BLOCKED)
    return Trial(name, is_promised == "1", size, allocator.name, outcome)


def measure_recompiled(compiler: str) -> list[Trial]:
    return measure(Allocator(compiler, None), recompiled.native("mistakes", compiler))


def measure(allocator: Allocator, built: Path | None = None) -> list[Trial]:
    program = built or native("mistakes")
    listing = subprocess.check_output([program], env=ENVIRONMENT, text=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        trials = [
            pool.submit(try_out, program, allocator, number, listed, size)
            for number, listed in enumerate(listing.splitlines())
            for size in SIZES
        ]
    return [trial.result() for trial in trials]


def is_stopped(trial: Trial) -> bool:
    return trial.outcome in (BLOCKED, ABORTED)


def cell(trials: list[Trial]) -> str:
    counts = Counter(trial.outcome for trial in trials)
    if len(counts) == 1:
        return trials[0].outcome
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in OUTCOMES if counts[outcome])


def rows(trials: list[Trial], allocators: list[str]) -> list[list[str]]:
    """One for each mistake, then one with the totals."""
    columns = [[trial for trial in trials if trial.allocator == name] for name in allocators]
    body = [
        [name, *(cell([trial for trial in column if trial.mistake == name]) for column in columns)]
        for name in dict.fromkeys(trial.mistake for trial in trials)
    ]
    totals = (f"{sum(map(is_stopped, column))} of {len(column)}" for column in columns)
    return [*body, ["**stopped before harm**", *totals]]
