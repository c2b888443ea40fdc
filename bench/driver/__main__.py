"""Prepares the chosen allocators and workloads, measures them, and prints the report."""

import argparse
import contextlib
import os
import platform
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from . import costs, mistakes, report, scaling, workloads
from .allocators import (
    GLIBC,
    LOCATORS,
    MOAT,
    MOAT_OPTIONS,
    PEERS,
    SAMPLED,
    STRICT,
    YARDSTICKS,
    AbsentError,
    Allocator,
    existing,
)
from .build import GENERATED, BenchError, note
from .options import MISTAKES, SAMPLING, SCALING, SHORT_CALLS, parse
from .race import Race
from .results import Results


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"Linux {platform.release()}, {os.confstr('CS_GNU_LIBC_VERSION')}."
    )


def find_allocators(options: argparse.Namespace) -> tuple[list[Allocator], dict[str, str]]:
    """Returns the allocators to race, glibc first, and the reason why each other one is absent."""
    found = [Allocator(GLIBC, LOCATORS[GLIBC]())]
    absent = {}
    for name in options.allocators:
        try:
            if name != GLIBC:
                found.append(Allocator(name, LOCATORS[name](), MOAT_OPTIONS.get(name)))
        except AbsentError as error:
            note(f"{name} is absent: {error}")
            absent[name] = str(error)
    for name, path in options.add:
        found.append(Allocator(name, existing(Path(path).resolve(), f"check --add {name}")))
    for name, moat_options in options.moat:
        found.append(Allocator(name, LOCATORS[MOAT](), moat_options))
    return found, absent


def prepare_workloads(names: list[str]) -> list[workloads.Workload]:
    chosen = [each for each in workloads.PROGRAMS + workloads.STRESS_LOOPS if each.name in names]
    for workload in chosen:
        workloads.prepare(workload)
    return chosen


def count_instructions(allocator: Allocator, results: Results) -> None:
    note(f"counting instructions on {allocator.name}")
    try:
        results.scaling += scaling.measure(allocator)
    except scaling.ValgrindError as error:
        # Scudo reserves more address space than valgrind has. No target needs a peer's counts.
        if allocator.name not in PEERS:
            raise
        note(str(error))
        results.uncounted[allocator.name] = " ".join(str(error).split())


def with_strict(allocators: list[Allocator]) -> Iterator[Allocator]:
    for allocator in allocators:
        yield allocator
        if allocator.name == MOAT:
            yield Allocator(STRICT, allocator.library, MOAT_OPTIONS[STRICT])


def race_programs(
    options: argparse.Namespace, allocators: list[Allocator], results: Results
) -> Iterator[None]:
    """Adds to the results, and yields whenever they are whole enough to be saved."""
    races = []
    for workload in prepare_workloads(options.workloads):
        note(f"warming up and checking {workload.name}")
        races.append(Race(workload, allocators))
    for number in range(options.rounds if races else 0):
        note(f"round {number + 1} of {options.rounds}")
        results.runs += [run for race in races for run in race.run_round(number)]
        yield
    if workloads.STARTUP.name in options.workloads:
        note("timing start-up")
        race = Race(workloads.STARTUP, allocators)
        results.runs += [run for number in range(options.spawns) for run in race.run_round(number)]
        yield


def examine(
    options: argparse.Namespace, allocators: list[Allocator], results: Results
) -> Iterator[None]:
    """The same, for all that is not a race of whole programs."""
    rivals = [each for each in allocators if each.name not in YARDSTICKS]
    sampling_pair = [each for each in allocators if each.name in (MOAT, SAMPLED)]
    if SHORT_CALLS in options.workloads:
        note("timing short libc calls")
        timed = [each for each in rivals if each.name == GLIBC or each.name not in PEERS]
        results.short_calls = costs.self_timed("short_copy", timed, options.rounds)
        yield
    if SCALING in options.workloads:
        for allocator in rivals:
            count_instructions(allocator, results)
            yield
    if SAMPLING in options.workloads and len(sampling_pair) == 2:
        note("timing and counting sample=auto")
        results.sampling = costs.self_timed("slow_allocation", sampling_pair, options.rounds)
        results.sampling += costs.count_instructions(sampling_pair, options.rounds)
        yield
    if MISTAKES in options.workloads:
        for allocator in with_strict(rivals):
            note(f"making mistakes on {allocator.name}")
            results.trials += mistakes.measure(allocator)
            yield


def benchmark(options: argparse.Namespace) -> Results:
    allocators, absent = find_allocators(options)
    results = Results(
        describe_machine(), {each.name: each.settings() for each in allocators}, absent
    )
    destination = options.json.resolve()
    GENERATED.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=GENERATED, prefix="run-") as scratch, contextlib.chdir(scratch):
        for stage in (race_programs, examine):
            for _ in stage(options, allocators, results):
                results.save(destination)
    note(f"the raw runs are in {os.path.relpath(destination)}")
    return results


def main() -> int:
    options = parse()
    try:
        if options.list:
            for workload in prepare_workloads(options.workloads):
                print(f"{workload.name}: {workload.shell_line()}")
        else:
            results = Results.load(options.report) if options.report else benchmark(options)
            print(report.render(results))
    except (BenchError, AbsentError, OSError) as error:
        note(str(error))
        return 1
    except KeyboardInterrupt:
        note("interrupted; --report shows the rounds that were saved")
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
