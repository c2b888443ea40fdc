"""Tables, and their cells."""

from .figures import Estimate

MISSING = "-"


def table(header: list[str], rows: list[list[str]]) -> str:
    cells = [[cell.replace("|", "\\|") for cell in row] for row in (header, *rows)]
    lines = (cells[0], ["---"] * len(header), *cells[1:])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def text(estimate: Estimate | None, decimals: int = 3) -> str:
    return MISSING if estimate is None else estimate.text(decimals)
