"""The targets and tables for the memory of programs that run for long."""

from collections.abc import Iterator

from .allocators import GLIBC, MOAT, PEERS
from .figures import Estimate, Samples
from .markdown import MISSING, table
from .races import Race
from .verdicts import Row, judge, judge_each

GROUP = "endurance"
# all_freed ends with malloc_trim, so its last sample is not that of a resting program.
RESTING = ["browsing", "redis_refilled", "idle_pool"]
FIGURES = [
    ("browsing", "growth_percent", "browsing, percent of growth for each warm cycle", 0.1),
    ("all_freed", "rested_mib", "1 GiB all freed, MiB that stay resident", 16),
    ("all_freed", "trimmed_extra_mib", "1 GiB all freed, extra MiB after `malloc_trim`", 1),
]


def final_mib(race: Race) -> Samples:
    return race.samples(lambda run: (size := run["final_rss_bytes"]) and size / (1 << 20))


def rows(race: Race) -> Iterator[Row]:
    final = final_mib(race)
    each = {name: final.ratio_to_best_of_each([name], MOAT, PEERS) for name in RESTING}
    yield judge_each("final memory against the lowest peer", each, 1, below=True)
    each = {name: final.ratio([name], MOAT, GLIBC) for name in RESTING}
    yield judge_each("final memory against glibc", each, 0.78)
    for workload, name, what, limit in FIGURES:
        samples = race.figure(name)
        found = Estimate(samples.median(workload, MOAT)) if samples.has(workload, MOAT) else None
        yield judge(what, found, limit, below=True)


def sections(race: Race) -> Iterator[str]:
    def row(title: str, samples: Samples, workload: str, decimals: int) -> list[str]:
        return [
            title,
            *(
                f"{samples.median(workload, name):.{decimals}f}"
                if samples.has(workload, name)
                else MISSING
                for name in race.allocators
            ),
        ]

    if race.raced(GROUP):
        peak_mib = race.samples(lambda run: run["peak_rss_bytes"] / (1 << 20))
        lines = [
            row(f"{workload}, {when} MiB", samples, workload, 0)
            for workload in RESTING
            for when, samples in (("peak", peak_mib), ("final", final_mib(race)))
        ]
        lines += [row(what, race.figure(name), workload, 2) for workload, name, what, _ in FIGURES]
        yield "## Endurance"
        yield f"Resident memory, the median of {race.rounds} runs. Each ends with 2 s of rest."
        yield table(["", *race.allocators], lines)
