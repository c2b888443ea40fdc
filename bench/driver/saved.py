"""All that the parts have saved."""

from . import suite
from .figures import Samples
from .races import Race
from .results import (
    Count,
    Gap,
    Omission,
    Pause,
    Reading,
    Scaling,
    Scan,
    Timing,
    Totals,
    Trial,
    load,
    path_of,
)

RACES = [
    *("programs", "stress", "startup", "steadiness-idle", "steadiness-loaded"),
    *("defences", "short_calls", "sampling", "endurance"),
]


class Saved:
    def __init__(self) -> None:
        self.races = {name: Race(path_of(name)) for name in RACES}
        self.programs = self.races["programs"]
        self.stress = self.races["stress"]
        self.startup = self.races["startup"]
        self.steadiness = {
            "idle": self.races["steadiness-idle"],
            "under load": self.races["steadiness-loaded"],
        }
        self.defences = self.races["defences"]
        self.short_calls = self.races["short_calls"]
        self.sampling = self.races["sampling"]
        self.endurance = self.races["endurance"]
        self.defence_counts = Samples(load("defence-counts", Reading))
        self.sampling_counts = Samples(load("sampling-counts", Reading))
        self.cycles = load("cycles", Reading)
        self.sandbox = Samples(load("sandbox", Reading))
        self.sandbox_users = Samples(load("sandbox_users", Reading))
        self.checks = Samples(load("checks", Reading))
        self.sharing = load("sharing", Count)
        self.trials = load("mistakes", Trial)
        self.scaling = load("scaling", Scaling)
        self.uncounted = load("uncounted", Omission)
        self.unbuilt = load("unbuilt", Omission)
        timings = load("inspection", Timing)
        self.tool_seconds = Samples(
            Reading(each.workload, each.tool, each.round, each.seconds) for each in timings
        )
        self.seconds_afterwards = Samples(
            Reading(each.workload, each.tool, each.round, each.seconds_afterwards)
            for each in timings
        )
        self.inspected = suite.names(*(each.workload for each in timings))
        self.totals = load("inspection-totals", Totals)
        self.pauses = load("pauses", Pause)
        self.scans = load("scans", Scan)
        self.gaps = load("inspection-gaps", Gap) + load("scans-gaps", Gap)
