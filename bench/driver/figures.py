"""Typical values, ratios and their confidence intervals."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import fsum, inf, sqrt
from random import Random
from statistics import fmean, geometric_mean, median, quantiles

from .results import Reading

RESAMPLES = 2000
TAIL = RESAMPLES // 40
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
Statistic = Callable[[list[Pairs]], float]


def bootstrap(groups: list[Pairs], statistic: Statistic) -> Estimate | None:
    """A 95% percentile interval. Two runs of one round stay a pair, as they shared their noise."""
    fewest = min(map(len, groups), default=0)
    if fewest < FEWEST_ROUNDS_FOR_INTERVAL:
        return Estimate(statistic(groups)) if fewest else None
    random = Random(1)
    values = sorted(
        statistic([random.choices(pairs, k=len(pairs)) for pairs in groups])
        for _ in range(RESAMPLES)
    )
    return Estimate(statistic(groups), (values[TAIL], values[-1 - TAIL]))


def typical(values: Iterable[float]) -> float:
    """The lower quartile. A busy host only adds time, and often to half of the runs."""
    runs = list(values)
    return quantiles(runs, n=4, method="inclusive")[0] if len(runs) > 1 else runs[0]


def mean_ratio(groups: list[Pairs]) -> float:
    return geometric_mean(
        typical(own for own, _ in pairs) / typical(other for _, other in pairs) for pairs in groups
    )


def median_difference(groups: list[Pairs]) -> float:
    return median(own - other for pairs in groups for own, other in pairs)


def deviation(values: list[float]) -> float:
    """The standard library's is exact, and too slow to resample."""
    mean = fmean(values)
    return sqrt(fsum((value - mean) ** 2 for value in values) / max(len(values) - 1, 1))


def ratio_of_deviations(groups: list[Pairs]) -> float:
    own, other = (deviation(list(side)) for side in zip(*groups[0], strict=True))
    return own / other if other else inf


class Samples:
    """One quantity, for each workload, allocator and round. What lacks data gives None."""

    def __init__(self, readings: Iterable[Reading]) -> None:
        self.values: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
        for each in readings:
            self.values[each.workload, each.allocator][each.round] = each.value

    def has(self, workload: str, *allocators: str) -> bool:
        return all((workload, allocator) in self.values for allocator in allocators)

    def median(self, workload: str, allocator: str) -> float:
        return median(self.values[workload, allocator].values())

    def typical(self, workload: str, allocator: str) -> float:
        return typical(self.values[workload, allocator].values())

    def deviation(self, workload: str, allocator: str) -> float:
        return deviation(list(self.values[workload, allocator].values()))

    def pairs(self, workload: str, allocator: str, rival: str | None) -> Pairs:
        own = self.values.get((workload, allocator), {})
        other = self.values.get((workload, rival), {}) if rival else {}
        return [(value, other[number]) for number, value in own.items() if number in other]

    def ratio(self, workloads: list[str], allocator: str, rival: str | None) -> Estimate | None:
        """The geometric mean over the workloads, if both ran every one of them."""
        groups = [self.pairs(workload, allocator, rival) for workload in workloads]
        return bootstrap(groups, mean_ratio)

    def ratio_to_best_of_each(
        self, workloads: list[str], allocator: str, rivals: list[str]
    ) -> Estimate | None:
        groups = [self.pairs(each, allocator, self.best([each], rivals)) for each in workloads]
        return bootstrap(groups, mean_ratio)

    def excess(self, workload: str, allocator: str, rival: str) -> Estimate | None:
        return bootstrap([self.pairs(workload, allocator, rival)], median_difference)

    def spread(self, workload: str, allocator: str, rival: str | None) -> Estimate | None:
        pairs = self.pairs(workload, allocator, rival)
        return bootstrap([pairs], ratio_of_deviations) if len(pairs) > 1 else None

    def best(self, workloads: list[str], allocators: list[str]) -> str | None:
        """The one with the lowest geometric mean, of those that ran all the workloads."""
        means = {
            name: geometric_mean(self.typical(workload, name) for workload in workloads)
            for name in allocators
            if workloads and all(self.has(workload, name) for workload in workloads)
        }
        return min(means, key=means.__getitem__, default=None)

    def steadiest(self, workload: str, allocators: list[str]) -> str | None:
        measured = [name for name in allocators if self.has(workload, name)]
        return min(measured, key=lambda name: self.deviation(workload, name), default=None)
