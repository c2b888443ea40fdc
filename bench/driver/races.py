"""Runs `moat bench`, and reads what it saves."""

import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from . import results, suite
from .allocators import Allocator
from .build import BUILD, CHARTS, RESULTS, BenchError
from .figures import Samples
from .results import Reading

COMMAND = BUILD / "moat"


class Race:
    """A saved race. One that has not been run is empty."""

    def __init__(self, path: Path) -> None:
        saved = results.read(path) if path.exists() else {"allocators": [], "runs": []}
        try:
            self.take(saved)
        except (KeyError, TypeError, AttributeError) as error:
            raise BenchError(f"{path} is not a saved race: {error!r}") from error

    def take(self, saved: Any) -> None:
        self.machine: dict[str, Any] = saved.get("machine", {})
        self.is_complete: bool = saved.get("complete", True)
        self.workloads: list[str] = [each["name"] for each in saved.get("workloads", [])]
        self.absent: dict[str, str] = {
            each["name"]: each["absent"] for each in saved["allocators"] if each.get("absent")
        }
        self.allocators = {
            each["name"]: Allocator(each["name"], each.get("library"), each.get("options"))
            for each in saved["allocators"]
            if each["name"] not in self.absent
        }
        self.failures: dict[tuple[str, str], str] = {
            (run["workload"], run["allocator"]): run["outcome"]
            for run in saved["runs"]
            if run["outcome"] != "ok"
        }
        # A row that failed once has no figures, or its lucky runs would stand for it.
        self.runs = [
            run for run in saved["runs"] if (run["workload"], run["allocator"]) not in self.failures
        ]
        self.rounds: int = len({run["round"] for run in self.runs})
        self.milliseconds = self.samples(lambda run: run["wall_seconds"] * 1000)
        self.peak_kib = self.samples(lambda run: run["peak_rss_bytes"] / 1024)

    def samples(self, quantity: Callable[[Any], float | None]) -> Samples:
        return Samples(
            Reading(run["workload"], run["allocator"], run["round"], value)
            for run in self.runs
            if (value := quantity(run)) is not None
        )

    def figure(self, name: str) -> Samples:
        return self.samples(lambda run: run["figures"].get(name))

    def figure_names(self) -> list[str]:
        return sorted({name for run in self.runs for name in run["figures"]})

    def raced(self, *groups: str) -> list[str]:
        return [name for name in suite.names(*groups) if name in self.workloads]


def moat_bench(*arguments: str | Path) -> int:
    if not COMMAND.exists():
        raise BenchError("build/moat is missing; run make")
    command = [COMMAND, "bench", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            # subprocess.run would send SIGKILL, which leaves the workload running.
            process.terminate()
            process.wait()
            raise


def race_into(
    path: Path, workloads: list[str], allocators: list[str], *flags: str, file: Path = suite.FILE
) -> Race:
    path.unlink(missing_ok=True)
    # A list and NAME=PATH.so cannot share one -a.
    chosen = [word for allocator in allocators for word in ("-a", allocator)]
    status = moat_bench("--suite", file, "-w", ",".join(workloads), *chosen, *flags, "--json", path)
    if not path.exists():
        raise BenchError(f"moat bench ended with status {status}, and saved nothing")
    return Race(path)


def run(
    name: str, workloads: list[str], allocators: list[str], *flags: str, file: Path = suite.FILE
) -> Race:
    """What was saved under this name stays until the new race is whole."""
    RESULTS.mkdir(parents=True, exist_ok=True)
    partial = results.path_of(name).with_suffix(".partial")
    race = race_into(partial, workloads, allocators, *flags, file=file)
    if not race.is_complete:
        raise BenchError(f"the race was cut short; `moat bench --from {partial}` shows its runs")
    results.keep(partial, name)
    return race


def locate(allocators: list[str]) -> list[Allocator]:
    """Finds the allocators' libraries, and has `moat bench` check that each serves malloc."""
    with TemporaryDirectory() as folder:
        flags = ("--runs", "1", "--warmup", "0")
        race = race_into(Path(folder, "race.json"), ["short_mixed"], allocators, *flags)
    for (workload, allocator), outcome in race.failures.items():
        raise BenchError(f"{workload} on {allocator}: {outcome}")
    return list(race.allocators.values())


def draw_charts(name: str) -> None:
    path = results.path_of(name)
    if moat_bench("--from", path, "--charts", CHARTS / name, "--html", CHARTS / f"{name}.html"):
        raise BenchError(f"cannot draw the charts of {path}")
