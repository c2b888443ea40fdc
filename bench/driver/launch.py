"""Runs one workload on one allocator, and checks that the run can be trusted.

The working directory is a scratch directory that belongs to this benchmark run.
"""

import hashlib
import os
import re
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from .allocators import Allocator
from .build import BenchError, native
from .workloads import Workload

# Nothing is inherited, so a stray MOAT_OPTIONS or MALLOC_CONF cannot tune one side.
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8"}

# What the last run printed.
OUTPUT = Path("output")

BINDING = re.compile(
    r"binding file (.+) \[\d+\] to (.+) \[\d+\]: normal symbol `(?:malloc|calloc|realloc|free)'"
)


@dataclass(frozen=True)
class Outcome:
    seconds: float
    peak_kib: int
    output_digest: str


def check_exit(label: str, exit_code: int, errors: str) -> None:
    if exit_code != 0:
        how = signal.strsignal(-exit_code) if exit_code < 0 else f"exit status {exit_code}"
        raise BenchError(f"{label} failed: {how}\n{errors[-2000:]}")
    if report := re.search(r"^moat:.*", errors, re.MULTILINE):
        raise BenchError(f"{label} drew a report: {report[0]}")


def run(workload: Workload, allocator: Allocator, **extra_settings: str) -> Outcome:
    label = f"{workload.name} on {allocator.name}"
    result, errors = Path("result"), Path("errors")
    settings = workload.settings | allocator.settings(workload.links_allocator) | extra_settings
    command = [str(native("launch", "-static")), str(result)]
    command += [*(f"{name}={value}" for name, value in settings.items()), "--", *workload.command]
    replies: bytes | ConnectionError | None = None
    with (
        OUTPUT.open("wb") as output_file,
        errors.open("wb") as errors_file,
        subprocess.Popen(
            command,
            env=ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=output_file,
            stderr=errors_file,
        ) as launcher,
    ):
        if workload.client is not None:
            try:
                replies = workload.client(lambda: launcher.poll() is None)
            except ConnectionError as error:
                # The server's exit status says more than a broken connection, so that goes first.
                replies = error

    messages = errors.read_text(errors="replace")
    check_exit(f"the launcher of {label}", launcher.returncode, "")
    nanoseconds, peak_kib, status = map(int, result.read_text().split())
    check_exit(label, os.waitstatus_to_exitcode(status), messages)
    if isinstance(replies, ConnectionError):
        raise BenchError(f"{label} failed: {replies}")
    digest = hashlib.sha256(OUTPUT.read_bytes() if replies is None else replies).hexdigest()
    return Outcome(nanoseconds / 1e9, peak_kib, digest)


def run_and_check_server(workload: Workload, allocator: Allocator) -> Outcome:
    """Runs with the dynamic linker's log on, to see whose malloc the program really called."""
    with TemporaryDirectory(dir=".") as logs:
        outcome = run(workload, allocator, LD_DEBUG="bindings", LD_DEBUG_OUTPUT=f"{logs}/log")
        log = "".join(path.read_text(errors="replace") for path in Path(logs).iterdir())
    expected = allocator.library.resolve()
    bindings = {(Path(user).resolve(), Path(to).resolve()) for user, to in BINDING.findall(log)}
    # An allocator may look up the next malloc for itself. And a program that is not position
    # independent lends libraries its own stub, which is in turn bound to the real function.
    servers = {server for user, server in bindings if user != expected or server == expected}
    servers.discard(Path(workload.command[0]).resolve())
    if servers != {expected}:
        found = ", ".join(sorted(map(str, servers))) or "the program itself"
        raise BenchError(
            f"{workload.name} on {allocator.name}: malloc was served by {found}, not by {expected}"
        )
    return outcome
