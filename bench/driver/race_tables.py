"""The report's sections on races between allocators."""

from collections.abc import Iterator

from .allocators import FLOOR, GLIBC, MOAT, PEERS, TRIM_OFF
from .figures import Samples
from .markdown import MISSING, table, text
from .races import Race
from .saved import Saved

LATENCIES = ("p50_ns", "p99_ns", "p99.9_ns", "max_ns", "timer_ns")


def rivals(race: Race) -> list[str]:
    return [name for name in race.allocators if name != GLIBC]


def ratio_table(race: Race, samples: Samples, group: str, unit: str, divisor: int) -> str:
    def cell(workload: str, name: str) -> str:
        if not samples.has(workload, name, GLIBC):
            return race.failures.get((workload, name), MISSING)
        own = samples.typical(workload, name)
        base = samples.typical(workload, GLIBC)
        return f"{own / divisor:.0f}" if name == GLIBC else f"{own / base:.2f}"

    rows = [
        [workload, *(cell(workload, name) for name in (GLIBC, *rivals(race)))]
        for workload in race.raced(group)
    ]
    return table(["workload", f"glibc, {unit}", *rivals(race)], rows)


def group_section(title: str, race: Race, group: str) -> Iterator[str]:
    if workloads := race.raced(group):
        yield f"## {title}"
        yield f"Geometric means against glibc, over at most {race.rounds} runs of each:"
        quantities = (race.milliseconds, race.peak_kib)
        rows = [
            [name, *(text(samples.ratio(workloads, name, GLIBC)) for samples in quantities)]
            for name in rivals(race)
        ]
        yield table(["allocator", "time", "peak memory"], rows)
        yield "Time, against glibc:"
        yield ratio_table(race, race.milliseconds, group, "ms", 1)
        yield "Peak memory, against glibc:"
        yield ratio_table(race, race.peak_kib, group, "MiB", 1024)


def search_section(race: Race) -> Iterator[str]:
    serving, workload = race.figure("serving_ms"), "search_server"
    if serving.has(workload, FLOOR):
        yield "## Search server"
        yield f"Against the floor, which serves for {serving.typical(workload, FLOOR):.0f} ms:"
        quantities = (serving, race.milliseconds, race.peak_kib)
        rows = [
            [name, *(text(samples.ratio([workload], name, FLOOR)) for samples in quantities)]
            for name in race.allocators
        ]
        yield table(["allocator", "time serving", "whole run", "peak memory"], rows)


def latency_section(race: Race) -> Iterator[str]:
    columns, workload = [race.figure(name) for name in LATENCIES], "call_latency"
    rows = [
        [name, *(f"{samples.typical(workload, name):,.0f}" for samples in columns)]
        for name in race.allocators
        if columns[0].has(workload, name)
    ]
    if rows:
        yield "## Latency of one call"
        yield "In nanoseconds. Each figure includes the timer's own cost."
        yield table(["allocator", *(name.removesuffix("_ns") for name in LATENCIES)], rows)


def steadiness_section(saved: Saved) -> Iterator[str]:
    for state, race in saved.steadiness.items():
        times, rows = race.milliseconds, []
        for workload in race.raced("short"):
            steadiest = times.steadiest(workload, PEERS)
            rows.append([workload])
            for name in race.allocators:
                cell = race.failures.get((workload, name), MISSING)
                if times.has(workload, name):
                    cell = f"{times.deviation(workload, name):.2f} of "
                    cell += f"{times.median(workload, name):.0f}"
                rows[-1].append(f"**{cell}**" if name == steadiest else cell)
            rows[-1] += [
                text(times.spread(workload, each, steadiest), 2) for each in (MOAT, TRIM_OFF)
            ]
        if rows:
            yield f"## Steadiness, {state}"
            yield (
                f"The standard deviation and the median of {race.rounds} short runs, in ms. The "
                "steadiest peer is in bold, and the last two columns are against its deviation."
            )
            yield table(["workload", *race.allocators, "`trim=auto`", "`trim=off`"], rows)


def startup_section(race: Race) -> Iterator[str]:
    time, memory = race.milliseconds, race.peak_kib
    if time.has("true", GLIBC):
        yield "## Start-up"
        yield (
            f"On glibc `/bin/true` takes {time.median('true', GLIBC):.3f} ms and "
            f"{memory.median('true', GLIBC):.0f} KiB, the median of {race.rounds} runs."
        )
        rows = [
            [
                name,
                text(time.excess("true", name, GLIBC)),
                text(memory.excess("true", name, GLIBC), 0),
            ]
            for name in rivals(race)
        ]
        yield table(["allocator", "extra ms", "extra KiB"], rows)


def sections(saved: Saved) -> Iterator[str]:
    yield from group_section("Real programs", saved.programs, "programs")
    yield from group_section("Stress workloads", saved.stress, "stress")
    yield from search_section(saved.stress)
    yield from latency_section(saved.stress)
    yield from steadiness_section(saved)
    yield from startup_section(saved.startup)
