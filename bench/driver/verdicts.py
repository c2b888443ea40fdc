"""Sets a figure beside its target."""

from collections.abc import Mapping

from .figures import Estimate

# What is measured, the target, the figure, the verdict.
Row = list[str]

UNMEASURED = "not measured"


def judge(
    what: str, estimate: Estimate | None, limit: float, *, below: bool = False, decimals: int = 3
) -> Row:
    target = f"{'below' if below else 'at most'} {limit:g}"
    if estimate is None:
        return [what, target, "", UNMEASURED]
    met = estimate.value < limit if below else estimate.value <= limit
    verdict = "met" if met else "**missed**"
    if estimate.interval and estimate.interval[0] < limit < estimate.interval[1]:
        verdict += ", within noise"
    return [what, target, estimate.text(decimals), verdict]


def judge_each(
    what: str, estimates: Mapping[str, Estimate | None], limit: float, *, below: bool = False
) -> Row:
    """For a target that every case must meet. It shows the worst, and names all that miss."""
    known = {case: estimate for case, estimate in estimates.items() if estimate is not None}
    if not known:
        return judge(what, None, limit, below=below)
    worst = max(known, key=lambda case: known[case].value)
    row = judge(f"{what} (worst: {worst})", known[worst], limit, below=below)
    lost = [
        case
        for case, each in known.items()
        if each.value > limit or (below and each.value == limit)
    ]
    if lost:
        row[-1] += f" (on {', '.join(lost)})"
    elif unknown := [case for case in estimates if case not in known]:
        row[-1] = f"{UNMEASURED} on {', '.join(unknown)}"
    return row
