"""The targets and tables for sandboxed codecs."""

from collections.abc import Iterator

from .figures import Estimate, Pairs, Samples, bootstrap, typical
from .markdown import MISSING, table, text
from .sandbox import FRESH_PROCESS, FRESH_WASM, NONE, PLAIN, PROCESS, SPINNING, WASM
from .verdicts import Row, judge

# The first part of a case's name, and its title.
GROUPS = {
    "inflate": "inflate",
    "jpeg": "JPEG, SIMD in the system's library",
    "jpeg-scalar": "JPEG, no SIMD in the system's library",
    "png": "PNG",
}
SIDES = {
    NONE: "none",
    WASM: "wasm",
    PROCESS: "process",
    SPINNING: "process, spinning",
    FRESH_WASM: "fresh wasm",
    FRESH_PROCESS: "fresh process",
}
RATIO_TARGETS = [
    ("inflate in wasm", "inflate", WASM, 1.20),
    ("inflate in a process", "inflate", PROCESS, 1.05),
    ("JPEG in wasm, with libjpeg-turbo's SIMD on neither side", "jpeg-scalar", WASM, 1.25),
    ("JPEG in wasm, with libjpeg-turbo's SIMD on the plain side only", "jpeg", WASM, None),
    ("JPEG in a process, with libjpeg-turbo's SIMD on both sides", "jpeg", PROCESS, 1.10),
    ("PNG in wasm", "png", WASM, 1.25),
    ("PNG in a process", "png", PROCESS, 1.10),
]

NANOSECONDS = 1e9
MICROSECONDS = 1e6
MEGABYTES = 1e-6
# What it is, its case, its side, its unit, and its target.
OVERHEADS = [
    ("an empty call with no sandbox (`none`), ns", "call", NONE, NANOSECONDS, None),
    ("an empty call into wasm, ns", "call", WASM, NANOSECONDS, 30),
    ("an empty call into wasm with a time limit, ns", "call", "wasm-limited", NANOSECONDS, None),
    ("an empty call into a spinning process, ns", "call", SPINNING, NANOSECONDS, 1000),
    (
        "an empty call into a spinning process with a time limit, ns",
        *("call", "process-spin-limited", NANOSECONDS, None),
    ),
    ("an empty call into an adaptive process, ns", "call", PROCESS, NANOSECONDS, None),
    ("an empty call into a sleeping process, ns", "call", "process-sleep", NANOSECONDS, None),
    ("making a wasm sandbox, µs", "make", WASM, MICROSECONDS, None),
    ("making a process sandbox, µs", "make", PROCESS, MICROSECONDS, None),
    ("resetting a wasm sandbox, µs", "reset", WASM, MICROSECONDS, None),
    ("resetting a process sandbox, µs", "reset", PROCESS, MICROSECONDS, None),
    ("2,000 wasm sandboxes at once, MB each", "crowd/2000", WASM, MEGABYTES, 0.5),
    ("500 process sandboxes at once, MB each", "crowd/500", PROCESS, MEGABYTES, 1),
]


def cases_of(times: Samples, group: str) -> list[str]:
    return [case for case, side in times.values if side == PLAIN and case.startswith(f"{group}/")]


def ratio_of(times: Samples, case: str, side: str) -> float:
    return times.typical(case, side) / times.typical(case, PLAIN)


def worst_of(times: Samples, cases: list[str], side: str) -> str:
    case = max(cases, key=lambda case: ratio_of(times, case, side))
    return f"worst {ratio_of(times, case, side):.2f} ({case.partition('/')[2]})"


def overhead(values: Samples, case: str, side: str, unit: float) -> Estimate | None:
    def statistic(groups: list[Pairs]) -> float:
        return unit * typical(own for own, _ in groups[0])

    return bootstrap([values.pairs(case, side, side)], statistic)


def decimals_for(unit: float) -> int:
    return 3 if unit == MEGABYTES else 1


def rows(values: Samples) -> Iterator[Row]:
    for title, group, side, limit in RATIO_TARGETS:
        what, cases = f"{title}, time against the plain library", cases_of(values, group)
        mean = values.ratio(cases, side, PLAIN)
        if mean is not None:
            row = judge(what, mean, limit) if limit else [what, "none", mean.text(), ""]
            row[2] += f"; {worst_of(values, cases, side)}"
            yield row
        elif limit:
            yield judge(what, None, limit)
    for what, case, side, unit, most in OVERHEADS:
        if most:
            yield judge(what, overhead(values, case, side, unit), most, decimals=decimals_for(unit))


def group_table(times: Samples, title: str, cases: list[str]) -> str:
    lines = [
        [
            case.partition("/")[2],
            f"{1000 * times.typical(case, PLAIN):.3f}",
            *(f"{ratio_of(times, case, side):.2f}" for side in SIDES),
        ]
        for case in cases
    ]
    means = [text(times.ratio(cases, side, PLAIN), 2) for side in SIDES]
    worst = [f"{max(ratio_of(times, case, side) for case in cases):.2f}" for side in SIDES]
    lines += [["**mean**", MISSING, *means], ["**worst**", MISSING, *worst]]
    return table([title, "plain, ms", *SIDES.values()], lines)


def sections(values: Samples) -> Iterator[str]:
    if not values.values:
        return
    yield "## Sandboxed codecs"
    yield (
        "Time against the plain library, with the input copied in and the verified output copied "
        "out. A fresh sandbox is made and destroyed for each input. An image is named by its "
        "height, and is 4:3. Each inflate gives 4 MiB."
    )
    for group, title in GROUPS.items():
        if cases := cases_of(values, group):
            yield group_table(values, title, cases)
    yield (
        "A sandbox that is reset or counted has decoded a JPEG 135 pixels high. Memory is the "
        "growth in proportional set size and page tables, of the host and its children. Unless "
        "root measured it, the pages that a child shares are counted more than once."
    )
    lines = [
        [what, text(overhead(values, case, side, unit), decimals_for(unit))]
        for what, case, side, unit, _ in OVERHEADS
    ]
    yield table(["", "measured"], lines)
