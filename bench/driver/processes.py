"""Programs that the driver starts and times itself."""

import os
import select
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import TypeVar

from .build import ENVIRONMENT, BenchError

TIMEOUT_SECONDS = 600
# The status of `moat leaks` when it has found one.
LEAKED = 23

T = TypeVar("T")


@contextmanager
def started(
    command: list[str], settings: dict[str, str], output: Path
) -> Iterator[subprocess.Popen[bytes]]:
    """Runs it in the folder of `output`. Unless it has been waited for, its group is killed."""
    with (
        output.open("wb") as stdout,
        output.with_suffix(".errors").open("wb") as stderr,
        subprocess.Popen(
            command,
            cwd=output.parent,
            env=ENVIRONMENT | {"MOAT_CONFIG": os.devnull} | settings,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            process_group=0,
        ) as process,
    ):
        try:
            yield process
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def ends_within(pid: int, seconds: float) -> bool:
    """Popen.wait polls when it has a timeout, and would be up to 50 ms late."""
    try:
        descriptor = os.pidfd_open(pid)
    except ProcessLookupError:
        return True
    try:
        return bool(select.select([descriptor], [], [], seconds)[0])
    finally:
        os.close(descriptor)


def errors(output: Path) -> str:
    """The end of its standard error, on one line."""
    return " ".join(output.with_suffix(".errors").read_text(errors="replace")[-500:].split())


def has_report(output: Path) -> bool:
    return b"\nmoat:" in b"\n" + output.with_suffix(".errors").read_bytes()


def run(command: list[str], settings: dict[str, str]) -> tuple[bytes, float]:
    """Gives the output and the seconds of a command that must succeed, with no report."""
    what = " ".join(command)
    with TemporaryDirectory() as folder:
        output = Path(folder, "output")
        start = perf_counter()
        with started(command, settings, output) as process:
            if not ends_within(process.pid, TIMEOUT_SECONDS):
                raise BenchError(f"{what} did not end in time")
            seconds = perf_counter() - start
            if process.wait() != 0 or has_report(output):
                failure = f"status {process.returncode}: {errors(output)}"
                raise BenchError(f"{what} failed with {failure}")
        return output.read_bytes(), seconds


def in_turn(sides: list[T], number: int) -> list[T]:
    """Each round starts with another side."""
    first = number % len(sides)
    return sides[first:] + sides[:first]
