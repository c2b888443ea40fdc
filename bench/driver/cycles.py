"""The cycle collector against CPython's on the same garbage, and the length of its slices."""

from collections.abc import Iterator

from . import processes
from .allocators import Allocator
from .build import BENCH, BenchError, native, note
from .figures import Estimate, Samples
from .results import Reading
from .verdicts import Row, judge_each

# Those of native/cycle_collector.c and programs/cycles.py.
SHAPES = ["pairs", "ring", "random", "aged"]
OBJECTS = 1_000_000
SLICE_MICROSECONDS = 1000
RUNS = 11

# What a reading is of, in seconds. These stand where other readings have an allocator.
CPYTHON = "CPython"
WHOLE = "whole"
SLICED = "sliced"
LONGEST = "longest slice"
LONGEST_WORKING = "longest slice in processor time"
NEARLY_LONGEST = "99th percentile of slices"
SLICE_FIGURES = [SLICED, LONGEST, LONGEST_WORKING, NEARLY_LONGEST]

# How the name of such a figure ends, and the program's arguments for it.
MODES = {" with `MOAT_TRUST_TOUCHES`": ["trust"], " by default": []}


def measure_round(moat: Allocator, shape: str, number: int) -> Iterator[Reading]:
    graph = [shape, str(OBJECTS)]
    own = [str(native("cycle_collector")), *graph]
    # CPython has its own allocator, as it usually does.
    runs = [
        (["/usr/bin/python3", str(BENCH / "programs" / "cycles.py"), *graph], {}, [CPYTHON]),
        (own, moat.settings(), [WHOLE]),
    ]
    for mode, arguments in MODES.items():
        names = [name + mode for name in SLICE_FIGURES]
        runs.append(([*own, str(SLICE_MICROSECONDS), *arguments], moat.settings(), names))
    checksums = set()
    for command, settings, names in processes.in_turn(runs, number):
        output, _ = processes.run(command, settings)
        checksum, *figures = output.split()
        checksums.add(checksum)
        for name, figure in zip(names, figures, strict=True):
            yield Reading(shape, name, number, float(figure))
    if len(checksums) != 1:
        raise BenchError(f"the programs built different graphs for {shape}")


def measure(moat: Allocator, runs: int) -> list[Reading]:
    note("collecting cycles on Moat and in CPython")
    return [
        reading
        for number in range(runs)
        for shape in SHAPES
        for reading in measure_round(moat, shape, number)
    ]


def worst_milliseconds(readings: list[Reading], shape: str, name: str) -> Estimate | None:
    found = [each.value for each in readings if (each.workload, each.allocator) == (shape, name)]
    return Estimate(1000 * max(found)) if found else None


def rows(readings: list[Reading]) -> Iterator[Row]:
    times = Samples(readings)
    each = {shape: times.ratio([shape], WHOLE, CPYTHON) for shape in SHAPES}
    yield judge_each(f"collecting {OBJECTS:,} objects in cycles, time against CPython", each, 1)
    for mode in MODES:
        for name in (LONGEST, LONGEST_WORKING):
            each = {shape: worst_milliseconds(readings, shape, name + mode) for shape in SHAPES}
            what = f"cycle collector{mode}, {SLICE_MICROSECONDS / 1000:g} ms: {name} of any run, ms"
            yield judge_each(what, each, 2, below=True)
