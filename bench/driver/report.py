"""The results as Markdown."""

from collections.abc import Iterator

from . import mistakes, scaling, targets
from .allocators import GLIBC, PEERS, YARDSTICKS
from .figures import Figures, Samples
from .results import Results
from .workloads import PROGRAM_NAMES, STARTUP, STRESS_NAMES


def table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |"
        for row in (header, ["-" * width for width in widths], *rows)
    )


def ratio_table(
    samples: Samples, workloads: list[str], rivals: list[str], unit: str, divisor: int
) -> str:
    rows = []
    for workload in workloads:
        base = samples.median(workload, GLIBC)
        ratios = (f"{samples.median(workload, name) / base:.2f}" for name in rivals)
        rows.append([workload, f"{base / divisor:.1f}", *ratios])
    return table(["workload", f"glibc, {unit}", *rivals], rows)


def means_table(figures: Figures, rivals: list[str]) -> str:
    columns = {
        f"{group}, {quantity}": (samples, dict.fromkeys(figures.measured(workloads), GLIBC))
        for group, workloads in (("programs", PROGRAM_NAMES), ("stress", STRESS_NAMES))
        for quantity, samples in (("time", figures.milliseconds), ("memory", figures.peak_kib))
        if figures.measured(workloads)
    }
    rows = [
        [name, *(samples.mean_ratio(name, bases).text() for samples, bases in columns.values())]
        for name in rivals
    ]
    return table(["allocator", *columns], rows)


def race_sections(figures: Figures, rivals: list[str]) -> Iterator[str]:
    if workloads := figures.measured(PROGRAM_NAMES + STRESS_NAMES):
        yield "## Median time, against glibc"
        yield ratio_table(figures.milliseconds, workloads, rivals, "ms", 1)
        yield "## Median peak memory, against glibc"
        yield ratio_table(figures.peak_kib, workloads, rivals, "MiB", 1024)
        yield "## Geometric means, against glibc"
        yield f"Rounds: {figures.rounds[workloads[0]]}. Ranges are 95% bootstrap intervals."
        yield means_table(figures, rivals)


def startup_section(figures: Figures, rivals: list[str]) -> Iterator[str]:
    if STARTUP.name in figures.rounds:
        time, memory = figures.milliseconds, figures.peak_kib
        yield "## Start-up"
        yield (
            f"On glibc `/bin/true` takes {time.median(STARTUP.name, GLIBC):.3f} ms and "
            f"{memory.median(STARTUP.name, GLIBC):.0f} KiB, "
            f"the median of {figures.rounds[STARTUP.name]} spawns."
        )
        rows = [
            [
                name,
                time.excess(STARTUP.name, name, GLIBC).text(),
                memory.excess(STARTUP.name, name, GLIBC).text(0),
            ]
            for name in rivals
        ]
        yield table(["allocator", "extra ms", "extra KiB"], rows)


def scaling_section(results: Results) -> Iterator[str]:
    rows: dict[str, list[str]] = {}
    for each in results.scaling:
        cell = f"{each.base:.1f} to {each.tenfold:.1f} ({each.tenfold / each.base:.2f})"
        rows.setdefault(each.allocator, [each.allocator]).append(cell)
    if rows:
        yield "## Instructions for each call"
        yield table(["allocator", *map(scaling.describe, scaling.CASES)], list(rows.values()))


def short_calls_section(results: Results, figures: Figures) -> Iterator[str]:
    times = figures.short_calls
    names = list(dict.fromkeys(each.allocator for each in results.short_calls))[1:]
    rows = [
        [
            call,
            f"{times.median(call, GLIBC):.2f}",
            *(times.excess(call, name, GLIBC).text(2) for name in names),
        ]
        for call in dict.fromkeys(each.workload for each in results.short_calls)
    ]
    if rows:
        yield "## Short libc calls"
        yield table(["call", "glibc, ns", *(f"{name}, extra ns" for name in names)], rows)


def mistakes_section(results: Results) -> Iterator[str]:
    if names := list(dict.fromkeys(trial.allocator for trial in results.trials)):
        yield "## Mistakes"
        yield mistakes.LEGEND
        for is_promised, header in ((True, "Moat must stop"), (False, "Moat may miss")):
            trials = [trial for trial in results.trials if trial.is_promised == is_promised]
            yield table([header, *names], mistakes.rows(trials, names))


def omissions(results: Results, figures: Figures) -> Iterator[str]:
    for name, reason in results.absent.items():
        yield f"**{name} is absent:** {reason}."
    for name, reason in results.uncounted.items():
        yield f"**{name} has no instruction counts,** as it fails under valgrind: `{reason}`"
    left_out = [name for name in PEERS if name not in results.allocators | results.absent]
    left_out += [name for name in PROGRAM_NAMES + STRESS_NAMES if name not in figures.rounds]
    if left_out:
        yield f"**A partial run.** Means and verdicts leave out: {', '.join(left_out)}."


def render(results: Results) -> str:
    figures = Figures(results)
    rivals = [name for name in results.allocators if name != GLIBC]
    parts = [
        "# Allocator benchmark",
        results.machine,
        *omissions(results, figures),
        *race_sections(figures, rivals),
        *startup_section(figures, rivals),
        *short_calls_section(results, figures),
        *scaling_section(results),
        *mistakes_section(results),
    ]
    for name in rivals:
        if name not in (*PEERS, *YARDSTICKS):
            rows = targets.rows(results, figures, name)
            parts += [f"## Targets: {name}", table(["", "target", "measured", "verdict"], rows)]
    return "\n\n".join(parts)
