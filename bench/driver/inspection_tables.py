"""The report's sections on profiles, leak checks, `preset=strict` and scans."""

from collections.abc import Iterator

from . import pauses, scans
from .allocators import GLIBC, MOAT, SCUDO, STRICT
from .figures import Estimate, Samples
from .inspection import HEAPTRACK, LEAKS, PROFILE, VALGRIND
from .inspection_targets import (
    QUANTITIES,
    milliseconds_for_each_gib,
    seconds_for_each_gib,
    worst_error,
)
from .markdown import MISSING, table, text
from .races import Race
from .saved import Saved

TOOLS_LEGEND = """\
The time of each whole command, against the plain run on Moat's default preset, over {rounds} \
runs. *Afterwards* is the part of that figure which comes after the program has ended; the scan at \
exit is part of the program. Valgrind's memcheck, with `--leak-check=full`, and heaptrack, on \
glibc and without its analysis, run once, and are compared with the other runs of that round."""
PAUSES_LEGEND = f"""\
One client overwrites values of {len(pauses.VALUE)} bytes as fast as it can, {pauses.BATCH} at a \
time. This is its longest wait for their replies in ms, and in brackets for each GiB that is live. \
With no scan, and with the sweeps of `preset=strict`, it writes every key once. For the live leak \
scan it writes while `moat ctl PID leaks` runs {pauses.LEAK_SCANS} times."""


def ratio_cell(samples: Samples, workloads: list[str], name: str, rival: str) -> str:
    estimate = samples.ratio(workloads, name, rival)
    return text(estimate and Estimate(estimate.value), 2)


def strict_section(race: Race) -> Iterator[str]:
    columns = {
        "time against the default": (race.milliseconds, MOAT),
        "peak memory against the default": (race.peak_kib, MOAT),
        "time against Scudo": (race.milliseconds, SCUDO),
    }
    rows = [
        [name, *(ratio_cell(samples, [name], STRICT, rival) for samples, rival in columns.values())]
        for name in race.raced("programs")
    ]
    if STRICT in race.allocators:
        yield "## `preset=strict`"
        yield table(["workload", *columns], rows)


def tool_cells(saved: Saved, name: str) -> Iterator[str]:
    times = saved.tool_seconds
    yield f"{1000 * times.typical(name, MOAT):.0f}" if times.has(name, MOAT) else MISSING
    yield ratio_cell(times, [name], GLIBC, MOAT)
    for tool in (PROFILE, LEAKS):
        yield ratio_cell(times, [name], tool, MOAT)
        if times.has(name, tool, MOAT):
            yield f"{saved.seconds_afterwards.typical(name, tool) / times.typical(name, MOAT):.2f}"
        else:
            yield MISSING
    for tool in (HEAPTRACK, VALGRIND):
        yield ratio_cell(times, [name], tool, MOAT)


def tools_section(saved: Saved) -> Iterator[str]:
    if saved.inspected:
        yield "## Profiles and leak checks"
        yield TOOLS_LEGEND.format(rounds=max(map(len, saved.tool_seconds.values.values())))
        header = ["workload", "plain, ms", GLIBC, f"`{PROFILE}`", "afterwards", f"`{LEAKS}`"]
        header += ["afterwards", "heaptrack", "Valgrind"]
        yield table(header, [[name, *tool_cells(saved, name)] for name in saved.inspected])
        yield "The worst error of those profiles in percent, against a run with `--exact`:"
        rows = [
            [name, *(text(worst_error(saved, name, quantity), 1) for quantity in QUANTITIES)]
            for name in saved.inspected
        ]
        yield table(["workload", *QUANTITIES.values()], rows)


def pauses_section(saved: Saved) -> Iterator[str]:
    rows: dict[int, list[str]] = {}
    for each in saved.pauses:
        cell = f"{1000 * each.seconds:.1f} ({milliseconds_for_each_gib(each):.0f})"
        rows.setdefault(each.mib, [f"{each.live_bytes >> 20}"]).append(cell)
    if rows:
        yield "## Pauses of Redis"
        yield PAUSES_LEGEND
        causes = dict.fromkeys(each.cause for each in saved.pauses)
        yield table(["live heap, MiB", *causes], list(rows.values()))


def scans_section(saved: Saved) -> Iterator[str]:
    rows = [
        [
            f"a tree of {each.amount / scans.GIB:g} GiB" if is_tree else "a list",
            f"{each.blocks:,}",
            f"{each.seconds:.2f}",
            f"{seconds_for_each_gib(each):.2f}" if is_tree else MISSING,
            f"{1e9 * each.seconds / each.blocks:.0f}",
        ]
        for each in saved.scans
        for is_tree in [each.shape == scans.TREE]
    ]
    if rows:
        yield "## The time of a scan"
        yield "The quicker of two calls of `moat_leaks_walk`, which must find the lost blocks."
        yield table(["live heap", "blocks", "seconds", "for each GiB", "ns for each block"], rows)


def sections(saved: Saved) -> Iterator[str]:
    yield from strict_section(saved.programs)
    yield from tools_section(saved)
    yield from pauses_section(saved)
    yield from scans_section(saved)
