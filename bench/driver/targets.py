"""Moat's targets, each beside its measured figure."""

from collections.abc import Iterator

from . import (
    checks,
    cycles,
    endurance,
    inspection_targets,
    mistakes,
    sandbox_tables,
    sandbox_users_tables,
    scaling,
    sharing,
)
from .allocators import (
    FAST,
    FLOOR,
    GLIBC,
    HARDENED,
    MOAT,
    PEERS,
    SAMPLED,
    SCUDO,
    STRICT,
    TRIM_OFF,
    UNGUARDED,
)
from .figures import Estimate, Samples, bootstrap, mean_ratio
from .parts import SAMPLING_COUNTED
from .saved import Saved
from .verdicts import UNMEASURED, Row, judge, judge_each

SAMPLING_PERCENT = 0.5


def against_fastest(
    what: str, times: Samples, workloads: list[str], name: str, limit: float
) -> Row:
    fastest = times.best(workloads, PEERS)
    what += f" against the fastest peer{f' ({fastest})' if fastest else ''}"
    return judge(what, times.ratio(workloads, name, fastest), limit)


def program_rows(saved: Saved) -> Iterator[Row]:
    times, programs = saved.programs.milliseconds, saved.programs.raced("programs")
    yield against_fastest("real programs, time", times, programs, MOAT, 1)
    against_glibc = times.ratio(programs, MOAT, GLIBC)
    yield judge("real programs, time against glibc", against_glibc, 0.92)
    each = {name: times.ratio([name], MOAT, GLIBC) for name in programs}
    yield judge_each("each real program, time against glibc", each, 1.10)
    if estimate := times.ratio_to_best_of_each(programs, MOAT, PEERS):
        yield ["real programs, time against the best peer of each", "none", estimate.text(), ""]
    yield against_fastest("real programs with `preset=fast`, time", times, programs, FAST, 1)
    guard = times.ratio(programs, MOAT, UNGUARDED)
    yield judge("real programs, time against Moat with no guard", guard, 1.03)


def stress_rows(saved: Saved) -> Iterator[Row]:
    times, loops = saved.stress.milliseconds, saved.stress.raced("stress")
    yield against_fastest("stress workloads, time", times, loops, MOAT, 1.15)
    each = {name: times.ratio_to_best_of_each([name], MOAT, PEERS) for name in loops}
    yield judge_each("each stress workload, time against its fastest peer", each, 2)
    for peer in HARDENED:
        each = {name: times.ratio([name], MOAT, peer) for name in loops}
        yield judge_each(f"each stress workload, time against {peer}", each, 1, below=True)
    each = {
        name: race.milliseconds.ratio([name], MOAT, SCUDO)
        for race in (saved.programs, saved.stress)
        for name in race.raced("programs", "search", "stress")
    }
    yield judge_each("every workload, time against Scudo", each, 1, below=True)
    serving = saved.stress.figure("serving_ms").ratio(["search_server"], MOAT, FLOOR)
    yield judge("search server, time spent serving against the no-malloc floor", serving, 1.03)
    tail = saved.stress.figure("p99.9_ns")
    best = tail.best(["call_latency"], PEERS)
    what = f"99.9th percentile of one call against the best peer{f' ({best})' if best else ''}"
    yield judge(what, tail.ratio(["call_latency"], MOAT, best), 1.25)


def memory_rows(saved: Saved) -> Iterator[Row]:
    programs = saved.programs.peak_kib.ratio(saved.programs.raced("programs"), MOAT, GLIBC)
    yield judge("real programs, peak memory against glibc", programs, 1.10)
    groups = [
        race.peak_kib.pairs(name, MOAT, GLIBC)
        for race in (saved.programs, saved.stress)
        for name in race.raced("programs", "search", "stress")
    ]
    has_both = saved.programs.runs and saved.stress.runs
    everything = bootstrap(groups, mean_ratio) if has_both else None
    yield judge("all workloads, peak memory against glibc", everything, 1.25)


def steadiness_rows(saved: Saved) -> Iterator[Row]:
    for state, race in saved.steadiness.items():
        times = race.milliseconds
        for name, option in ((MOAT, "trim=auto"), (TRIM_OFF, "trim=off")):
            each = {
                workload: times.spread(workload, name, times.steadiest(workload, PEERS))
                for workload in race.raced("short")
            }
            what = f"standard deviation against the steadiest peer, {state}, `{option}`"
            yield judge_each(what, each, 1.10)


def startup_rows(saved: Saved) -> Iterator[Row]:
    race = saved.startup
    yield judge("`/bin/true`, extra ms", race.milliseconds.excess("true", MOAT, GLIBC), 0.3)
    yield judge(
        "`/bin/true`, extra KiB", race.peak_kib.excess("true", MOAT, GLIBC), 400, decimals=0
    )


def counted_rows(saved: Saved) -> Iterator[Row]:
    growth = {
        each.case: Estimate(each.tenfold / each.base)
        for each in saved.scaling
        if each.allocator == MOAT
    }
    for case in scaling.CASES:
        yield judge(f"instructions for each call, {scaling.describe(case)}", growth.get(case), 1.2)
    for load, description in sharing.LOADS.items():
        locks = [each.locks for each in saved.sharing if each.load == load and each.is_global]
        what = f"global locks for each million calls at 64 threads, {description}"
        figure = f"{sum(locks):,.0f}" if locks else ""
        yield [what, "none on the common path", figure, "" if locks else UNMEASURED]


def cost_rows(saved: Saved) -> Iterator[Row]:
    copy = saved.short_calls.figure("memcpy:heap-to-heap").excess("short_calls", MOAT, GLIBC)
    yield judge("a short `memcpy`, extra ns", copy, 1.5, decimals=2)
    for quantity, samples, workloads in (
        (f"instructions of {', '.join(SAMPLING_COUNTED)}", saved.sampling_counts, SAMPLING_COUNTED),
        (
            "time of the real programs",
            saved.programs.milliseconds,
            saved.programs.raced("programs"),
        ),
    ):
        what = f"`sample=auto` against `off`, {quantity}"
        estimate = samples.ratio(workloads, SAMPLED, MOAT)
        yield judge(what, estimate, 1 + SAMPLING_PERCENT / 100, below=True, decimals=4)
    share = saved.sampling.figure("percent_in_blocks").excess("slow_allocation", SAMPLED, MOAT)
    what = "`sample=auto`, percent of a slowly allocating program's time"
    yield judge(what, share, SAMPLING_PERCENT, below=True)


def mistakes_row(saved: Saved, name: str) -> Row:
    what = "overflows in guarded calls, bad frees and stale uses through libc, stopped"
    what += " by `strict`" if name == STRICT else ""
    trials = [each for each in saved.trials if each.allocator == name and each.is_promised]
    if not trials:
        return [what, "all", "", UNMEASURED]
    missed = [each.mistake for each in trials if not mistakes.is_stopped(each)]
    verdict = f"**missed** ({'; '.join(dict.fromkeys(missed))})" if missed else "met"
    return [what, "all", f"{len(trials) - len(missed)} of {len(trials)}", verdict]


def rows(saved: Saved) -> list[Row]:
    return [
        *program_rows(saved),
        *stress_rows(saved),
        *memory_rows(saved),
        *steadiness_rows(saved),
        *startup_rows(saved),
        *counted_rows(saved),
        *cost_rows(saved),
        mistakes_row(saved, MOAT),
        mistakes_row(saved, STRICT),
        *inspection_targets.rows(saved),
        *endurance.rows(saved.endurance),
        *cycles.rows(saved.cycles),
        *sandbox_tables.rows(saved.sandbox),
        *sandbox_users_tables.rows(saved.sandbox_users),
        *checks.rows(saved.checks),
    ]
