"""The targets for profiles, leak checks, `preset=strict` and scans."""

from collections.abc import Iterator

from . import pauses, scans
from .allocators import GLIBC, MOAT, SCUDO, STRICT
from .figures import Estimate
from .inspection import EXACT, HEAPTRACK, LEAKS, PROFILE, VALGRIND
from .results import Pause, Scan
from .saved import Saved
from .verdicts import UNMEASURED, Row, judge, judge_each

QUANTITIES = {"total_bytes": "bytes in total", "calls": "calls", "peak_bytes": "bytes at the peak"}
# As for the instructions of a call, when the heap grows tenfold.
LINEAR = 1.2


def worst_error(saved: Saved, workload: str, quantity: str) -> Estimate | None:
    """Of the sampled profiles, in percent of what the full trace says."""
    sampled, exact = (
        [
            getattr(each, quantity)
            for each in saved.totals
            if (each.workload, each.tool) == (workload, tool)
        ]
        for tool in (PROFILE, EXACT)
    )
    errors = [100 * abs(value / truth - 1) for value in sampled for truth in exact]
    return Estimate(max(errors)) if errors else None


def milliseconds_for_each_gib(pause: Pause) -> float:
    return 1000 * pause.seconds * scans.GIB / pause.live_bytes


def seconds_for_each_gib(tree: Scan) -> float:
    return tree.seconds * scans.GIB / tree.amount


def tool_rows(saved: Saved) -> Iterator[Row]:
    times, programs = saved.tool_seconds, saved.inspected
    for tool, limit in ((PROFILE, 1.03), (LEAKS, 1.5)):
        what = f"`{tool}`, time against the plain run on Moat"
        yield judge(what, times.ratio(programs, tool, MOAT), limit)
        if estimate := times.ratio(programs, tool, GLIBC):
            yield [f"`{tool}`, time against glibc", "none", estimate.text(), ""]
    yield judge("`moat leaks`, time against Valgrind", times.ratio(programs, LEAKS, VALGRIND), 0.1)
    against_heaptrack = times.ratio(programs, LEAKS, HEAPTRACK)
    yield judge("`moat leaks`, time against heaptrack", against_heaptrack, 1, below=True)
    for quantity, title in QUANTITIES.items():
        each = {name: worst_error(saved, name, quantity) for name in programs}
        yield judge_each(f"`moat profile`, percent of error in {title}", each, 5)


def strict_rows(saved: Saved) -> Iterator[Row]:
    race, what = saved.programs, "real programs with `preset=strict`"
    times, programs = race.milliseconds, race.raced("programs")
    yield judge(f"{what}, time against the default", times.ratio(programs, STRICT, MOAT), 1.25)
    memory = race.peak_kib.ratio(programs, STRICT, MOAT)
    yield judge(f"{what}, peak memory against the default", memory, 1.35)
    yield judge(f"{what}, time against Scudo", times.ratio(programs, STRICT, SCUDO), 1, below=True)


def pause_rows(saved: Saved) -> Iterator[Row]:
    for cause in (pauses.LEAK_SCAN, pauses.SWEEP):
        found = {
            each.mib: Estimate(milliseconds_for_each_gib(each))
            for each in saved.pauses
            if each.cause == cause
        }
        each = {f"{mib} MiB": found.get(mib) for mib in pauses.HEAP_MIB}
        what = f"longest pause of Redis in a {cause}, ms for each GiB"
        yield judge_each(what, each, 50, below=True)


def scan_rows(saved: Saved) -> Iterator[Row]:
    rates = {
        each.amount / scans.GIB: seconds_for_each_gib(each)
        for each in saved.scans
        if each.shape == scans.TREE
    }
    base, *larger = scans.TREE_GIB
    growth = {
        f"{gib} GiB": Estimate(rates[gib] / rates[base]) if {gib, base} <= rates.keys() else None
        for gib in larger
    }
    yield judge_each(f"a scan, time for each GiB against that at {base} GiB", growth, LINEAR)
    lists = [
        f"{each.seconds:.1f} s"
        for each in saved.scans
        if (each.shape, each.amount) == (scans.LIST, scans.LIST_NODES)
    ]
    what = f"a scan of a list of {scans.LIST_NODES:,} nodes"
    yield [what, "ends, and finds the leaks", "".join(lists), "met" if lists else UNMEASURED]


def rows(saved: Saved) -> list[Row]:
    return [*tool_rows(saved), *strict_rows(saved), *pause_rows(saved), *scan_rows(saved)]
