"""The report's sections on what Moat's parts cost, and on what they stop."""

from collections.abc import Iterator

from . import mistakes, scaling, sharing
from .allocators import BARE, BARE_OPTIONS, DEFENCES, GLIBC, MOAT, defence_name
from .markdown import table, text
from .parts import DEFENCE_COUNTED
from .races import Race
from .results import Count
from .saved import Saved

TOP_SITES = 5
SHARING_LEGEND = """\
For each million calls of `malloc` and `free`, after a warm-up, with the threads taking turns \
every few calls. A write is **shared** if another thread has read or written its cache line since \
this one last wrote it. The bound in brackets does not depend on the turns: it is all writes to \
lines that more than one thread ever writes. A line is **global** if 16 threads or more write \
it, or if it is in the library's static data and two do; the rest belong to arenas. Writes to the \
blocks themselves, and the kernel's locks, are not counted."""


def defences_section(saved: Saved) -> Iterator[str]:
    race, counts = saved.defences, saved.defence_counts
    groups = {"real programs": race.raced("programs")} | {n: [n] for n in race.raced("stress")}
    timed = {title: workloads for title, workloads in groups.items() if workloads}
    counted = [name for name in DEFENCE_COUNTED if counts.has(name, BARE)]
    labels = {defence_name(option): f"`{option}`" for option in DEFENCES}
    rows = [
        [
            label,
            *(text(race.milliseconds.ratio(each, name, BARE)) for each in timed.values()),
            *(text(counts.ratio([each], name, BARE)) for each in counted),
        ]
        for name, label in (labels | {MOAT: "the default preset"}).items()
    ]
    if timed:
        yield "## What each defence costs"
        yield (
            f"Each alone, against `{BARE_OPTIONS}`, over {race.rounds} runs. The real programs are "
            f"{', '.join(race.raced('programs')) or 'left out'}. `poison=0` changes nothing, so "
            "its row shows the noise. Instructions leave out cache misses and the kernel's work."
        )
        header = [f"time, {title}" for title in timed] + [f"instructions, {n}" for n in counted]
        yield table(["defence", *header], rows)


def sharing_cells(counts: list[Count]) -> list[str]:
    shared = sum(each.writes for each in counts if each.data)
    bound = sum(each.writes for each in counts if not each.data)
    return [f"{shared:,.0f} ({bound:,.0f})", f"{sum(each.locks for each in counts):,.0f}"]


def sharing_section(saved: Saved) -> Iterator[str]:
    totals, top = [], []
    for load, description in sharing.LOADS.items():
        counts = [each for each in saved.sharing if each.load == load]
        global_counts = [each for each in counts if each.is_global]
        arena_counts = [each for each in counts if not each.is_global]
        totals.append([description, *sharing_cells(global_counts), *sharing_cells(arena_counts)])
        sites = [each for each in global_counts if each.data]
        sites.sort(key=lambda each: each.writes + each.locks, reverse=True)
        top += [
            [description, f"`{each.data}`", each.code, f"{each.writes:,.0f}", f"{each.locks:,.0f}"]
            for each in sites[:TOP_SITES]
        ]
    if saved.sharing:
        yield "## Sharing at 64 threads"
        yield SHARING_LEGEND
        kinds = ("global shared writes", "global locks", "arena shared writes", "arena locks")
        yield table(["load", *kinds], totals)
    if top:
        yield "The busiest global places:"
        yield table(["load", "data", "code", "shared writes", "locks"], top)


def scaling_section(saved: Saved) -> Iterator[str]:
    rows: dict[str, list[str]] = {}
    for each in saved.scaling:
        cell = f"{each.base:.1f} to {each.tenfold:.1f} ({each.tenfold / each.base:.2f})"
        rows.setdefault(each.allocator, [each.allocator]).append(cell)
    if rows:
        yield "## Instructions for each call"
        yield table(["allocator", *map(scaling.describe, scaling.CASES)], list(rows.values()))
    for omission in saved.uncounted:
        yield f"{omission.allocator} has no counts, as it fails under valgrind."


def short_calls_section(race: Race) -> Iterator[str]:
    names = [name for name in race.allocators if name != GLIBC]
    rows = [
        [
            call.replace(":", ", "),
            f"{times.median('short_calls', GLIBC):.2f}",
            *(text(times.excess("short_calls", name, GLIBC), 2) for name in names),
        ]
        for call in race.figure_names()
        if (times := race.figure(call)).has("short_calls", GLIBC)
    ]
    if rows:
        yield "## Short libc calls"
        yield table(["call", "glibc, ns", *(f"{name}, extra ns" for name in names)], rows)


def mistakes_section(saved: Saved) -> Iterator[str]:
    if names := list(dict.fromkeys(trial.allocator for trial in saved.trials)):
        yield "## Mistakes"
        yield mistakes.LEGEND
        for is_promised, header in ((True, "Moat must stop"), (False, "Moat may miss")):
            trials = [trial for trial in saved.trials if trial.is_promised == is_promised]
            yield table([header, *names], mistakes.rows(trials, names))


def sections(saved: Saved) -> Iterator[str]:
    yield from defences_section(saved)
    yield from sharing_section(saved)
    yield from short_calls_section(saved.short_calls)
    yield from scaling_section(saved)
    yield from mistakes_section(saved)
