"""Costs that are too small for the race of whole programs to resolve."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import launch, workloads
from .allocators import Allocator
from .build import native
from .results import Reading
from .scaling import run_under_valgrind
from .workloads import Workload

# Figures that native/short_copy.c and native/slow_allocation.c print.
SHORT_COPY = "memcpy heap-to-heap"
SLOW_ALLOCATION = "slow allocation"

# They allocate much, on one thread, and do the same work in every run.
COUNTED_PROGRAMS = ["lua", "jq", "xmllint"]
COUNTED_ROUNDS = 3


def self_timed(program: str, allocators: list[Allocator], rounds: int) -> list[Reading]:
    """Runs a program that prints lines of a name and a figure."""
    workload = Workload(program, [str(native(program))])
    for allocator in allocators:
        launch.run_and_check_server(workload, allocator)
    readings = []
    for number in range(rounds):
        for allocator in allocators:
            launch.run(workload, allocator)
            for line in launch.OUTPUT.read_text().splitlines():
                name, figure = line.rsplit(" ", 1)
                readings.append(Reading(name, allocator.name, number, float(figure)))
    return readings


def count_once(workload: Workload, allocator: Allocator, number: int) -> Reading:
    profile = Path(f"cachegrind-{workload.name}-{allocator.name}-{number}")
    flags = ["--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={profile}"]
    # sample=auto goes by the clock, which valgrind distorts. With random=off it counts blocks.
    options = allocator.options_with("random=off")
    settings = workload.settings | allocator.settings() | {"MOAT_OPTIONS": options}
    label = f"counting {workload.name} on {allocator.name}"
    run_under_valgrind(label, [*flags, *workload.command], settings)
    instructions = int(profile.read_text(errors="replace").rpartition("summary:")[2])
    return Reading(workload.name, allocator.name, number, instructions)


def count_instructions(allocators: list[Allocator], rounds: int) -> list[Reading]:
    programs = [each for each in workloads.PROGRAMS if each.name in COUNTED_PROGRAMS]
    for program in programs:
        workloads.prepare(program)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        readings = [
            pool.submit(count_once, program, allocator, number)
            for number in range(min(rounds, COUNTED_ROUNDS))
            for program in programs
            for allocator in allocators
        ]
    return [reading.result() for reading in readings]
