"""Measurements, and their files in build/bench/results. Races are in `moat bench`'s format."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from .build import RESULTS, BenchError

VERSION = 1


@dataclass(frozen=True)
class Reading:
    workload: str
    allocator: str
    round: int
    value: float


@dataclass(frozen=True)
class Scaling:
    """Instructions for each call, before and after the case grows tenfold."""

    case: str
    allocator: str
    base: float
    tenfold: float


@dataclass(frozen=True)
class Trial:
    """What came of one mistake."""

    mistake: str
    is_promised: bool
    size: int
    allocator: str
    outcome: str


@dataclass(frozen=True)
class Count:
    """For each million calls. With no `data`, the writes to all lines that have several writers."""

    load: str
    is_global: bool
    data: str
    code: str
    writes: float
    locks: float


@dataclass(frozen=True)
class Timing:
    """One run under a tool. `seconds` includes those after the program had ended."""

    workload: str
    tool: str
    round: int
    seconds: float
    seconds_afterwards: float


@dataclass(frozen=True)
class Totals:
    """What one profile says."""

    workload: str
    tool: str
    total_bytes: int
    calls: int
    peak_bytes: int


@dataclass(frozen=True)
class Pause:
    """A client's longest wait. `mib` is the size of heap that was aimed at."""

    cause: str
    mib: int
    live_bytes: int
    seconds: float


@dataclass(frozen=True)
class Scan:
    """`amount` is a tree's bytes, or a list's nodes."""

    shape: str
    amount: int
    blocks: int
    seconds: float


@dataclass(frozen=True)
class Gap:
    """A case that has no figures."""

    case: str
    reason: str


@dataclass(frozen=True)
class Omission:
    allocator: str
    reason: str


Record = TypeVar(
    "Record", Reading, Scaling, Trial, Count, Timing, Totals, Pause, Scan, Gap, Omission
)


def path_of(name: str) -> Path:
    return RESULTS / f"{name}.json"


def keep(partial: Path, name: str) -> None:
    """What it replaces stays beside it, for `moat bench --compare` and against a slip."""
    if path_of(name).exists():
        path_of(name).replace(path_of(f"{name}.previous"))
    partial.replace(path_of(name))


def save(name: str, records: list[Record]) -> None:
    RESULTS.mkdir(parents=True, exist_ok=True)
    partial = path_of(name).with_suffix(".partial")
    partial.write_text(json.dumps({"version": VERSION, "records": list(map(asdict, records))}))
    keep(partial, name)


def read(path: Path) -> Any:
    try:
        saved = json.loads(path.read_text())
        version = saved["version"]
    except (ValueError, KeyError, TypeError) as error:
        raise BenchError(f"{path} is not a file of results: {error!r}") from error
    if version != VERSION:
        raise BenchError(f"{path} has version {version}, and this reads version {VERSION}")
    return saved


def load(name: str, kind: type[Record]) -> list[Record]:
    """Gives no records if that part has not been run."""
    path = path_of(name)
    try:
        saved = read(path)["records"] if path.exists() else []
        return [kind(*(each[field.name] for field in fields(kind))) for each in saved]
    except (KeyError, TypeError) as error:
        raise BenchError(f"{path} is not a file of results: {error!r}") from error
