"""Interleaved runs, so that a slow spell of the machine falls on every allocator alike."""

from . import launch
from .allocators import Allocator
from .build import BenchError
from .results import Run
from .workloads import Workload


class Race:
    """One workload on several allocators, of which the first is glibc."""

    def __init__(self, workload: Workload, allocators: list[Allocator]) -> None:
        """Warms up with one untimed run on each allocator."""
        self.workload = workload
        self.allocators = allocators
        self.expected_digest = launch.run_and_check_server(workload, allocators[0]).output_digest
        for allocator in allocators[1:]:
            self.check_output(allocator, launch.run_and_check_server(workload, allocator))

    def check_output(self, allocator: Allocator, outcome: launch.Outcome) -> None:
        if outcome.output_digest != self.expected_digest:
            raise BenchError(
                f"{self.workload.name} on {allocator.name}: the output differs from glibc's"
            )

    def run_round(self, number: int) -> list[Run]:
        first = number % len(self.allocators)
        runs = []
        for allocator in self.allocators[first:] + self.allocators[:first]:
            outcome = launch.run(self.workload, allocator)
            self.check_output(allocator, outcome)
            runs.append(
                Run(self.workload.name, allocator.name, number, outcome.seconds, outcome.peak_kib)
            )
        return runs
