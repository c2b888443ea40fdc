"""What `moat cc` costs real projects, beside AddressSanitizer."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from . import processes, recompiled
from .build import BenchError, note
from .figures import Estimate, Samples
from .markdown import table
from .recompiled import ASAN, CHECKED, COMPILERS, PLAIN, PROJECTS, WRITES
from .results import Reading
from .verdicts import Row, judge, judge_each

RUNS = 15

# A reading's workload is a project's name and one of these.
TIME = "time"
MEMORY = "peak memory"
COMPILING = "compile time"


def run(name: str, compiler: str) -> tuple[float, int, str]:
    """Gives seconds, the largest process's peak in KiB, and a digest of the output."""
    with TemporaryDirectory() as folder:
        peak = Path(folder, "peak")
        command = ["/usr/bin/time", "-f%M", f"-o{peak}", "env", "-C"]
        command += [str(recompiled.folder_of(name, compiler)), "sh", "-ec", PROJECTS[name].workload]
        output, seconds = processes.run(command, recompiled.settings_for(compiler))
        return seconds, int(peak.read_text()), hashlib.sha256(output).hexdigest()


def race(name: str, compilers: list[str], runs: int) -> Iterator[Reading]:
    digests = set()
    for number in range(runs):
        for compiler in processes.in_turn(compilers, number):
            seconds, peak, digest = run(name, compiler)
            digests.add(digest)
            yield Reading(f"{name} {TIME}", compiler, number, seconds)
            yield Reading(f"{name} {MEMORY}", compiler, number, peak)
    if len(digests) != 1:
        raise BenchError(f"the builds of {name} give different output")


def measure(runs: int) -> list[Reading]:
    recompiled.prepare()
    readings = [
        Reading(f"{name} {COMPILING}", compiler, 0, recompiled.build(name, compiler))
        for name in PROJECTS
        for compiler in COMPILERS
    ]
    for name in PROJECTS:
        note(f"racing the builds of {name}")
        readings += race(name, list(COMPILERS), runs)
    return readings


def mean(samples: Samples, quantity: str, compiler: str) -> Estimate | None:
    return samples.ratio([f"{name} {quantity}" for name in PROJECTS], compiler, PLAIN)


def rows(samples: Samples) -> Iterator[Row]:
    against = "against plain `clang -O2`"
    yield judge(f"`moat cc`, time {against}", mean(samples, TIME, CHECKED), 1.40)
    each = {name: samples.ratio([f"{name} {TIME}"], CHECKED, ASAN) for name in PROJECTS}
    yield judge_each("`moat cc`, time against AddressSanitizer", each, 1, below=True)
    yield judge(f"`moat cc`, writes only, time {against}", mean(samples, TIME, WRITES), 1.15)
    yield judge(f"`moat cc`, peak memory {against}", mean(samples, MEMORY, CHECKED), 1.35)
    yield judge(f"`moat cc`, compile time {against}", mean(samples, COMPILING, CHECKED), 1.5)


def sections(samples: Samples) -> Iterator[str]:
    if not samples.values:
        return
    yield "## Recompiled programs"
    yield "Each against plain `clang -O2`. Compile time is the processor time of one build."
    lines = []
    for quantity in (TIME, MEMORY, COMPILING):
        for compiler in (CHECKED, WRITES, ASAN):
            cases = [f"{name} {quantity}" for name in PROJECTS]
            ratios = [
                samples.typical(case, compiler) / samples.typical(case, PLAIN) for case in cases
            ]
            cells = [f"{ratio:.2f}" for ratio in (*ratios, geometric_mean(ratios))]
            lines.append([quantity, compiler, *cells])
    yield table(["", "compiler", *PROJECTS, "mean"], lines)
