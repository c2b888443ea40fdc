"""The saved results as Markdown."""

from collections.abc import Iterator

from . import (
    checks,
    cost_tables,
    endurance,
    inspection_tables,
    race_tables,
    sandbox_tables,
    sandbox_users_tables,
    suite,
    targets,
)
from .allocators import PEERS
from .markdown import table
from .saved import Saved

MACHINE = "{processor}, {cores} cores, Linux {kernel}, glibc {glibc}."


def machines(saved: Saved) -> Iterator[str]:
    found = {MACHINE.format_map(race.machine) for race in saved.races.values() if race.machine}
    if len(found) > 1:
        yield "**These results come from more than one machine.**"
    yield from sorted(found)


def omissions(saved: Saved) -> Iterator[str]:
    absent = {name: why for race in saved.races.values() for name, why in race.absent.items()}
    # Why a library could not be built says more than that it is missing.
    absent |= {each.allocator: each.reason for each in saved.unbuilt if each.allocator in absent}
    for name, reason in absent.items():
        yield f"**{name} is absent:** {reason}."
    for title, race in saved.races.items():
        for (workload, name), outcome in race.failures.items():
            yield f"**{workload} failed on {name}** ({outcome}), and has no figures in {title}."
    for title, groups in (
        ("programs", ["programs"]),
        ("stress", ["search", "stress", "latency"]),
        ("steadiness-idle", ["short"]),
        ("steadiness-loaded", ["short"]),
    ):
        race = saved.races[title]
        left_out = [name for name in PEERS if name not in {*race.allocators, *race.absent}]
        left_out += [name for name in suite.names(*groups) if name not in race.workloads]
        if race.workloads and left_out:
            yield f"**A partial race of {title}.** Its verdicts leave out: {', '.join(left_out)}."
    left_out = [name for name in suite.names("programs") if name not in saved.inspected]
    if saved.inspected and left_out:
        yield f"**A partial inspection.** Its verdicts leave out: {', '.join(left_out)}."
    for gap in saved.gaps:
        yield f"**No figures for {gap.case}:** {gap.reason}."


def render(saved: Saved) -> str:
    parts = [
        "# Allocator benchmark",
        *machines(saved),
        *omissions(saved),
        "## Targets",
        "A workload's figure is the lower quartile of its runs, and a group's the geometric mean "
        "of their ratios. The fastest peer is the one with the best such mean. Ranges are 95% "
        "bootstrap intervals.",
        table(["", "target", "measured", "verdict"], targets.rows(saved)),
        *race_tables.sections(saved),
        *cost_tables.sections(saved),
        *inspection_tables.sections(saved),
        *endurance.sections(saved.endurance),
        *sandbox_tables.sections(saved.sandbox),
        *sandbox_users_tables.sections(saved.sandbox_users),
        *checks.sections(saved.checks),
    ]
    return "\n\n".join(parts)
