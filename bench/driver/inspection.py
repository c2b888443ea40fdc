"""Times the real programs under `moat profile`, `moat leaks`, Valgrind and heaptrack."""

import json
import os
import re
import shutil
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from subprocess import Popen
from tempfile import TemporaryDirectory

from . import processes, suite
from .allocators import GLIBC, MOAT, Allocator
from .build import ENVIRONMENT, BenchError, note
from .races import COMMAND
from .results import Gap, Timing, Totals

PROFILE = "moat profile"
EXACT = "moat profile --exact"
LEAKS = "moat leaks"
VALGRIND = "valgrind"
HEAPTRACK = "heaptrack"

EVERY_ROUND = [GLIBC, MOAT, PROFILE, LEAKS]
# These are slow.
FIRST_ROUND = [VALGRIND, HEAPTRACK, EXACT]
# A failure under one of these is no fault of Moat's.
RIVALS = [VALGRIND, HEAPTRACK]

FINDINGS = "findings"
PREFIXES = {
    PROFILE: [str(COMMAND), "profile", "--format", "json", "--output", FINDINGS, "--"],
    EXACT: [str(COMMAND), "profile", "--exact", "--format", "json", "--output", FINDINGS, "--"],
    LEAKS: [str(COMMAND), "leaks", "--output", FINDINGS, "--"],
    VALGRIND: ["valgrind", "--leak-check=full", f"--log-file={FINDINGS}"],
    HEAPTRACK: ["heaptrack", "--output", FINDINGS],
}
# Debian's Redis links jemalloc, which would serve these runs otherwise.
ON_GLIBC = {"LD_PRELOAD": "libc.so.6"}
HEAPTRACK_CHATTER = re.compile(
    rb"\A.*?starting application, [^\n]*\n|Heaptrack finished! .*\Z", re.DOTALL
)


class RunError(BenchError):
    """One tool has no figures for one program."""


@dataclass
class Findings:
    timings: list[Timing] = field(default_factory=list)
    totals: list[Totals] = field(default_factory=list)
    failures: dict[tuple[str, str], str] = field(default_factory=dict)

    def without_failures(self) -> "Findings":
        """As in a race, the lucky runs of a row that failed do not stand for it."""
        return Findings(
            [each for each in self.timings if (each.workload, each.tool) not in self.failures],
            [each for each in self.totals if (each.workload, each.tool) not in self.failures],
            self.failures,
        )

    def gaps(self) -> list[Gap]:
        return [Gap(f"{name} under {tool}", why) for (name, tool), why in self.failures.items()]


def wait_for_program(tool: Popen[bytes]) -> None:
    """The program is the first child of `moat`."""
    children = Path(f"/proc/{tool.pid}/task/{tool.pid}/children")
    while not (found := children.read_text().split()):
        if processes.ends_within(tool.pid, 0.002):
            return
    processes.ends_within(int(found[0]), processes.TIMEOUT_SECONDS)


def execute(
    workload: suite.Workload, tool: str, moat: Allocator, folder: Path
) -> tuple[float, float]:
    """Returns the seconds of the whole command, and those after the program had ended."""
    command = [*PREFIXES.get(tool, []), *workload.command]
    is_moat_command = command[0] == str(COMMAND)
    allocator = {GLIBC: ON_GLIBC, HEAPTRACK: ON_GLIBC, MOAT: moat.settings()}.get(tool, {})
    settings = workload.settings | allocator
    output = folder / ("log" if workload.client else "output")
    with ExitStack() as stack:
        start = time.monotonic()
        process = stack.enter_context(processes.started(command, settings, output))
        client = None
        if workload.client:
            client = stack.enter_context(processes.started(workload.client, {}, folder / "output"))
        if is_moat_command:
            wait_for_program(process)
        program_end = time.monotonic()
        if not processes.ends_within(process.pid, processes.TIMEOUT_SECONDS):
            raise RunError("timeout")
        end = time.monotonic()
        if process.wait() not in (0, processes.LEAKED if tool == LEAKS else 0):
            raise RunError(f"status {process.returncode}: {processes.errors(output)}")
        if tool == MOAT and processes.has_report(output):
            raise RunError(f"Moat made a report: {processes.errors(output)}")
        if client and client.wait() != 0:
            raise RunError(f"the client failed: {processes.errors(folder / 'output')}")
    return end - start, end - program_end if is_moat_command else 0


def program_output(tool: str, folder: Path) -> bytes:
    output = (folder / "output").read_bytes()
    return HEAPTRACK_CHATTER.sub(b"", output) if tool == HEAPTRACK else output


def read_totals(workload: str, tool: str, path: Path) -> Totals:
    profile = json.loads(path.read_bytes())
    total, peak = profile["total"], profile["peak"]
    return Totals(workload, tool, total["bytes"], total["blocks"], peak["bytes"])


class Inspection:
    def __init__(self, moat: Allocator) -> None:
        self.moat = moat
        self.findings = Findings()
        self.expected: dict[str, bytes] = {}

    def warm_up(self, name: str) -> None:
        with TemporaryDirectory() as folder:
            try:
                execute(suite.WORKLOADS[name], GLIBC, self.moat, Path(folder))
            except RunError as error:
                raise BenchError(f"{name} on glibc: {error}") from error
            self.expected[name] = program_output(GLIBC, Path(folder))

    def run(self, name: str, tool: str, number: int) -> None:
        with TemporaryDirectory() as place:
            folder = Path(place)
            whole, afterwards = execute(suite.WORKLOADS[name], tool, self.moat, folder)
            if program_output(tool, folder) != self.expected[name]:
                raise RunError("its output was not glibc's")
            if tool in PREFIXES and not any(map(os.path.getsize, folder.glob(f"{FINDINGS}*"))):
                raise RunError("the tool wrote nothing")
            self.findings.timings.append(Timing(name, tool, number, whole, afterwards))
            if tool in (PROFILE, EXACT):
                self.findings.totals.append(read_totals(name, tool, folder / FINDINGS))

    def take_turn(self, name: str, tool: str, number: int) -> None:
        try:
            if (name, tool) not in self.findings.failures:
                self.run(name, tool, number)
        except RunError as error:
            self.findings.failures[name, tool] = str(error)


def measure(workloads: list[str], moat: Allocator, rounds: int) -> Findings:
    for tool in RIVALS:
        if shutil.which(tool, path=ENVIRONMENT["PATH"]) is None:
            raise BenchError(f"{tool} is missing; run scripts/setup bench")
    inspection, random = Inspection(moat), Random(1)
    for number in range(1, rounds + 1):
        note(f"inspecting, round {number} of {rounds}")
        tools = EVERY_ROUND + (FIRST_ROUND if number == 1 else [])
        for name in workloads:
            if number == 1:
                inspection.warm_up(name)
            for tool in random.sample(tools, len(tools)):
                inspection.take_turn(name, tool, number)
    return inspection.findings.without_failures()
