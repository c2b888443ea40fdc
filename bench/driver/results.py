"""Raw measurements, and their JSON file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .build import BenchError

VERSION = 1


@dataclass(frozen=True)
class Run:
    workload: str
    allocator: str
    round: int
    seconds: float
    peak_kib: int


@dataclass(frozen=True)
class Scaling:
    """Instructions for each call, before and after the case grows tenfold."""

    case: str
    allocator: str
    base: float
    tenfold: float


@dataclass(frozen=True)
class Reading:
    """A figure other than a whole run's time and memory."""

    workload: str
    allocator: str
    round: int
    value: float


@dataclass(frozen=True)
class Trial:
    """What came of one mistake."""

    mistake: str
    is_promised: bool
    size: int
    allocator: str
    outcome: str


@dataclass
class Results:
    machine: str
    # Each allocator that ran, with the settings that select it; and why the others did not.
    allocators: dict[str, dict[str, str]]
    absent: dict[str, str]
    runs: list[Run] = field(default_factory=list)
    scaling: list[Scaling] = field(default_factory=list)
    # Why a peer has no instruction counts.
    uncounted: dict[str, str] = field(default_factory=dict)
    short_calls: list[Reading] = field(default_factory=list)
    sampling: list[Reading] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"version": VERSION, **asdict(self)}) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        try:
            saved = json.loads(path.read_text())
            if saved["version"] != VERSION:
                raise BenchError(f"{path} has version {saved['version']}, not {VERSION}")
            return Results(
                saved["machine"],
                saved["allocators"],
                saved["absent"],
                [Run(**run) for run in saved["runs"]],
                [Scaling(**scaling) for scaling in saved["scaling"]],
                saved["uncounted"],
                [Reading(**reading) for reading in saved.get("short_calls", [])],
                [Reading(**reading) for reading in saved.get("sampling", [])],
                [Trial(**trial) for trial in saved.get("trials", [])],
            )
        except (ValueError, KeyError, TypeError) as error:
            raise BenchError(f"{path} is not a file of results: {error!r}") from error
