"""Counts instructions, which unlike times are the same on a busy machine."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from . import suite
from .allocators import Allocator
from .build import ENVIRONMENT, BenchError
from .results import Reading

TIMEOUT_SECONDS = 600


class ValgrindError(BenchError):
    """The program did not run to its end under valgrind."""


def run(label: str, tool: str, arguments: list[str], settings: dict[str, str]) -> tuple[str, str]:
    """Returns the program's output, and the profile."""
    if shutil.which("valgrind", path=ENVIRONMENT["PATH"]) is None:
        raise BenchError("valgrind is missing; run scripts/setup bench")
    with TemporaryDirectory() as folder:
        try:
            outcome = subprocess.run(
                ["valgrind", "--quiet", f"--tool={tool}", f"--{tool}-out-file=profile", *arguments],
                cwd=folder,
                env=ENVIRONMENT | settings,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise ValgrindError(f"{label} did not end within {TIMEOUT_SECONDS} s") from error
        if outcome.returncode != 0 or "\nmoat:" in f"\n{outcome.stderr}":
            status = f"status {outcome.returncode}"
            raise ValgrindError(f"{label} failed: {status}\n{outcome.stderr[-2000:]}")
        return outcome.stdout, Path(folder, "profile").read_text(errors="replace")


def count_once(name: str, allocator: Allocator, number: int) -> Reading:
    workload = suite.WORKLOADS[name]
    settings = workload.settings | allocator.settings()
    label = f"counting {name} on {allocator.name}"
    _, profile = run(label, "cachegrind", ["--cache-sim=no", *workload.command], settings)
    return Reading(name, allocator.name, number, int(profile.rpartition("summary:")[2]))


def count(workloads: list[str], allocators: list[Allocator], rounds: int) -> list[Reading]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        readings = [
            pool.submit(count_once, workload, allocator, number)
            for number in range(rounds)
            for workload in workloads
            for allocator in allocators
        ]
    return [reading.result() for reading in readings]
