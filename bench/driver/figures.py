"""Medians, ratios and their confidence intervals."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random
from statistics import geometric_mean, median, quantiles
from typing import TypeVar

from .results import Reading, Results, Run

RESAMPLES = 2000
# With fewer rounds, resampling has too little to draw on to say anything.
FEWEST_ROUNDS_FOR_INTERVAL = 3


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None = None

    def text(self, decimals: int = 3) -> str:
        value = f"{self.value:.{decimals}f}"
        if self.interval is None:
            return value
        low, high = self.interval
        return f"{value} ({low:.{decimals}f} to {high:.{decimals}f})"


Pairs = list[tuple[float, float]]
Measured = TypeVar("Measured", Run, Reading)


def bootstrap(groups: list[Pairs], statistic: Callable[[list[Pairs]], float]) -> Estimate:
    """A 95% percentile interval. Two runs of one round stay a pair, as they shared their noise."""
    if min(map(len, groups)) < FEWEST_ROUNDS_FOR_INTERVAL:
        return Estimate(statistic(groups))
    random = Random(1)
    values = [
        statistic([random.choices(pairs, k=len(pairs)) for pairs in groups])
        for _ in range(RESAMPLES)
    ]
    cuts = quantiles(values, n=40)
    return Estimate(statistic(groups), (cuts[0], cuts[-1]))


def mean_ratio_of_medians(groups: list[Pairs]) -> float:
    return geometric_mean(
        median(own for own, _ in pairs) / median(other for _, other in pairs) for pairs in groups
    )


def median_difference(groups: list[Pairs]) -> float:
    return median(own - other for pairs in groups for own, other in pairs)


class Samples:
    """One quantity, for each workload, allocator and round."""

    def __init__(self, runs: Iterable[Measured], quantity: Callable[[Measured], float]) -> None:
        self.values: dict[tuple[str, str], list[float]] = defaultdict(list)
        for run in sorted(runs, key=lambda run: run.round):
            self.values[run.workload, run.allocator].append(quantity(run))

    def has(self, workload: str, *allocators: str) -> bool:
        return all((workload, allocator) in self.values for allocator in allocators)

    def median(self, workload: str, allocator: str) -> float:
        return median(self.values[workload, allocator])

    def pairs(self, workload: str, allocator: str, rival: str) -> Pairs:
        own, other = self.values[workload, allocator], self.values[workload, rival]
        return list(zip(own, other, strict=True))

    def mean_ratio(self, allocator: str, rivals: dict[str, str]) -> Estimate:
        """The geometric mean over workloads, each against the rival that is named for it."""
        groups = [self.pairs(workload, allocator, rival) for workload, rival in rivals.items()]
        return bootstrap(groups, mean_ratio_of_medians)

    def excess(self, workload: str, allocator: str, rival: str) -> Estimate:
        return bootstrap([self.pairs(workload, allocator, rival)], median_difference)

    def best(self, workloads: list[str], allocators: list[str]) -> str:
        return min(
            allocators,
            key=lambda name: geometric_mean(self.median(workload, name) for workload in workloads),
        )


class Figures:
    """The runs, arranged for the report."""

    def __init__(self, results: Results) -> None:
        runs = results.runs
        self.short_calls = Samples(results.short_calls, lambda reading: reading.value)
        self.sampling = Samples(results.sampling, lambda reading: reading.value)
        self.milliseconds = Samples(runs, lambda run: run.seconds * 1000)
        self.peak_kib = Samples(runs, lambda run: run.peak_kib)
        self.rounds = {run.workload: run.round + 1 for run in runs}

    def measured(self, workloads: Iterable[str]) -> list[str]:
        return [workload for workload in workloads if workload in self.rounds]
