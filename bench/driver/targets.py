"""Moat's targets, each beside its measured figure."""

from collections.abc import Iterator

from . import costs, mistakes, scaling
from .allocators import GLIBC, MOAT, PEERS, SAMPLED, SCUDO, STRICT, UNGUARDED
from .figures import Estimate, Figures, Samples
from .results import Results
from .workloads import PROGRAM_NAMES, STARTUP, STRESS_NAMES

TIME_AGAINST_FASTEST_PEER = 1.10
MEMORY_AGAINST_GLIBC = 1.25
STARTUP_MILLISECONDS = 0.3
STARTUP_KIB = 400
INSTRUCTIONS_AT_TENFOLD = 1.2
GUARD_AGAINST_NONE = 1.03
SAMPLING_PERCENT = 0.5
SHORT_COPY_NANOSECONDS = 1.5

# What is measured, the target, the figure, the verdict.
Row = list[str]


def judge(
    what: str, estimate: Estimate | None, limit: float, *, below: bool = False, decimals: int = 3
) -> Row:
    target = f"{'below' if below else 'at most'} {limit:g}"
    if estimate is None:
        return [what, target, "", "not measured"]
    met = estimate.value < limit if below else estimate.value <= limit
    verdict = "met" if met else "**missed**"
    if estimate.interval and estimate.interval[0] < limit < estimate.interval[1]:
        verdict += ", within noise"
    return [what, target, estimate.text(decimals), verdict]


def time_rows(results: Results, figures: Figures, name: str) -> Iterator[Row]:
    times = figures.milliseconds
    programs = figures.measured(PROGRAM_NAMES)
    peers = [peer for peer in PEERS if peer in results.allocators]
    limit = TIME_AGAINST_FASTEST_PEER
    if not programs:
        yield judge("real programs, time against glibc", None, 1, below=True)
        yield judge("real programs, time against the fastest peer", None, limit)
        return
    estimate = times.mean_ratio(name, dict.fromkeys(programs, GLIBC))
    yield judge("real programs, time against glibc", estimate, 1, below=True)
    fastest = times.best(programs, peers)
    estimate = times.mean_ratio(name, dict.fromkeys(programs, fastest))
    yield judge(f"real programs, time against the fastest peer ({fastest})", estimate, limit)
    estimate = times.mean_ratio(name, {each: times.best([each], peers) for each in programs})
    yield ["real programs, time against the best peer of each", "none", estimate.text(), ""]


def scudo_row(results: Results, figures: Figures, name: str) -> Row:
    what = "time against Scudo, worst workload"
    workloads = figures.measured(PROGRAM_NAMES + STRESS_NAMES)
    if SCUDO not in results.allocators or not workloads:
        return judge(what, None, 1, below=True)
    ratios = {each: figures.milliseconds.mean_ratio(name, {each: SCUDO}) for each in workloads}
    worst = max(ratios, key=lambda each: ratios[each].value)
    row = judge(f"{what} ({worst})", ratios[worst], 1, below=True)
    if lost := [each for each, ratio in ratios.items() if ratio.value >= 1]:
        row[-1] += f" (on {', '.join(lost)})"
    return row


def memory_rows(figures: Figures, name: str) -> Iterator[Row]:
    groups = {"real programs": PROGRAM_NAMES, "all workloads": PROGRAM_NAMES + STRESS_NAMES}
    for group, workloads in groups.items():
        rivals = dict.fromkeys(figures.measured(workloads), GLIBC)
        estimate = figures.peak_kib.mean_ratio(name, rivals) if rivals else None
        yield judge(f"{group}, peak memory against glibc", estimate, MEMORY_AGAINST_GLIBC)


def startup_rows(figures: Figures, name: str) -> Iterator[Row]:
    time = memory = None
    if STARTUP.name in figures.rounds:
        time = figures.milliseconds.excess(STARTUP.name, name, GLIBC)
        memory = figures.peak_kib.excess(STARTUP.name, name, GLIBC)
    yield judge("`/bin/true`, extra ms", time, STARTUP_MILLISECONDS)
    yield judge("`/bin/true`, extra KiB", memory, STARTUP_KIB, decimals=0)


def scaling_rows(results: Results, name: str) -> Iterator[Row]:
    growth = {
        each.case: Estimate(each.tenfold / each.base)
        for each in results.scaling
        if each.allocator == name
    }
    for case in scaling.CASES:
        what = f"instructions for each call, {scaling.describe(case)}"
        yield judge(what, growth.get(case), INSTRUCTIONS_AT_TENFOLD)


def programs_ratio(samples: Samples, name: str, rival: str) -> Estimate | None:
    measured = [each for each in PROGRAM_NAMES if samples.has(each, name, rival)]
    return samples.mean_ratio(name, dict.fromkeys(measured, rival)) if measured else None


def excess(samples: Samples, workload: str, name: str, rival: str) -> Estimate | None:
    return samples.excess(workload, name, rival) if samples.has(workload, name, rival) else None


def feature_rows(figures: Figures) -> Iterator[Row]:
    guard = programs_ratio(figures.milliseconds, MOAT, UNGUARDED)
    yield judge("real programs, time against Moat with no guard", guard, GUARD_AGAINST_NONE)
    for quantity, samples in (
        (f"instructions of {', '.join(costs.COUNTED_PROGRAMS)}", figures.sampling),
        ("time of the real programs", figures.milliseconds),
    ):
        estimate = programs_ratio(samples, SAMPLED, MOAT)
        what = f"`sample=auto` against `off`, {quantity}"
        yield judge(what, estimate, 1 + SAMPLING_PERCENT / 100, below=True, decimals=4)
    share = excess(figures.sampling, costs.SLOW_ALLOCATION, SAMPLED, MOAT)
    what = "`sample=auto`, percent of a slowly allocating program's time"
    yield judge(what, share, SAMPLING_PERCENT, below=True)


def short_copy_row(figures: Figures, name: str) -> Row:
    estimate = excess(figures.short_calls, costs.SHORT_COPY, name, GLIBC)
    return judge("a short `memcpy`, extra ns", estimate, SHORT_COPY_NANOSECONDS, decimals=2)


def mistakes_row(results: Results, name: str) -> Row:
    what = "overflows in guarded calls, bad frees and stale uses through libc, stopped"
    what += " by `strict`" if name == STRICT else ""
    trials = [each for each in results.trials if each.allocator == name and each.is_promised]
    if not trials:
        return [what, "all", "", "not measured"]
    missed = [each.mistake for each in trials if not mistakes.is_stopped(each)]
    verdict = f"**missed** ({'; '.join(dict.fromkeys(missed))})" if missed else "met"
    return [what, "all", f"{len(trials) - len(missed)} of {len(trials)}", verdict]


def rows(results: Results, figures: Figures, name: str) -> list[Row]:
    return [
        *time_rows(results, figures, name),
        scudo_row(results, figures, name),
        *memory_rows(figures, name),
        *startup_rows(figures, name),
        *scaling_rows(results, name),
        short_copy_row(figures, name),
        mistakes_row(results, name),
        *([mistakes_row(results, STRICT), *feature_rows(figures)] if name == MOAT else []),
    ]
