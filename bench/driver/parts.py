"""The parts of the benchmark. Each measures, and saves what it found."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import (
    checks,
    cycles,
    inspection,
    mistakes,
    pauses,
    races,
    recompiled,
    results,
    sandbox,
    sandbox_users,
    scaling,
    scans,
    sharing,
    suite,
    valgrind,
)
from .allocators import (
    DEFENCE_OPTIONS,
    FAST,
    GLIBC,
    MOAT,
    PEERS,
    SAMPLED,
    STRICT,
    TRIM_OFF,
    UNGUARDED,
    Allocator,
)
from .build import note
from .results import Gap, Omission, Pause, Scaling, Scan

RUNS = 5
PROGRAM_RUNS = 11
STARTUP_RUNS = 500
STEADINESS_RUNS = 100
DEFENCE_RUNS = 7
INSPECTION_RUNS = 5
ENDURANCE_RUNS = 2

DEFENCE_WORKLOADS = ["python", "lua", "xmllint", "one_thread"]
DEFENCE_COUNTED = ["xmllint", "short_mixed"]
# They allocate much, on one thread, and do the same work in every run.
SAMPLING_COUNTED = ["lua", "jq", "xmllint"]
SAMPLING_ROUNDS = 3


@dataclass
class Plan:
    """What the command line chose. None leaves the choice to each part."""

    runs: int | None = None
    allocators: list[str] | None = None
    workloads: list[str] | None = None
    # Runs that went wrong, other than a peer's.
    failures: list[str] = field(default_factory=list)

    def pick(self, workloads: list[str]) -> list[str]:
        return [name for name in suite.names(*workloads) if self.wants(name)]

    def wants(self, workload: str) -> bool:
        return self.workloads is None or workload in suite.names(*self.workloads)

    def race(
        self,
        name: str,
        workloads: list[str],
        allocators: list[str],
        runs: int,
        *flags: str,
        file: Path = suite.FILE,
    ) -> races.Race | None:
        if not (chosen := self.pick(workloads)):
            note(f"{name}: -w leaves none of its workloads")
            return None
        note(f"racing {name}")
        # moat bench's check of each row has already warmed it up.
        flags += ("--runs", str(self.runs or runs), "--warmup", "0")
        race = races.run(name, chosen, allocators, *flags, file=file)
        self.failures += [
            f"{workload} on {allocator}: {outcome}"
            for (workload, allocator), outcome in race.failures.items()
            if allocator == GLIBC or allocator not in PEERS
        ]
        return race

    def peers_and(self, *others: str) -> list[str]:
        return self.allocators or [*PEERS, *others]


def race(plan: Plan) -> None:
    variants = (MOAT, FAST, STRICT, UNGUARDED, SAMPLED)
    plan.race("programs", ["programs"], plan.peers_and(*variants), PROGRAM_RUNS)
    plan.race("stress", ["search", "stress", "latency"], plan.peers_and(MOAT, FAST), RUNS)


def endure(plan: Plan) -> None:
    plan.race("endurance", ["endurance"], plan.peers_and(MOAT), ENDURANCE_RUNS)


def collect_cycles(plan: Plan) -> None:
    results.save("cycles", cycles.measure(default_moat(), plan.runs or cycles.RUNS))


def sandbox_codecs(plan: Plan) -> None:
    results.save("sandbox", sandbox.measure(plan.runs or sandbox.RUNS))


def use_sandboxes(plan: Plan) -> None:
    results.save("sandbox_users", sandbox_users.measure(plan.runs or sandbox_users.RUNS))


def recompile(plan: Plan) -> None:
    results.save("checks", checks.measure(plan.runs or checks.RUNS))


def startup(plan: Plan) -> None:
    plan.race("startup", ["startup"], plan.peers_and(MOAT, FAST), STARTUP_RUNS)


def steadiness(plan: Plan) -> None:
    allocators = plan.peers_and(MOAT, TRIM_OFF)
    plan.race("steadiness-idle", ["short"], allocators, STEADINESS_RUNS)
    plan.race("steadiness-loaded", ["short"], allocators, STEADINESS_RUNS, "--load")


def defences(plan: Plan) -> None:
    file = suite.with_options(DEFENCE_OPTIONS)
    names = [*DEFENCE_OPTIONS, MOAT]
    if raced := plan.race("defences", DEFENCE_WORKLOADS, names, DEFENCE_RUNS, file=file):
        note("counting the instructions of each defence")
        allocators = [each for name, each in raced.allocators.items() if name != GLIBC]
        results.save("defence-counts", valgrind.count(plan.pick(DEFENCE_COUNTED), allocators, 1))


def count_sharing(_: Plan) -> None:
    results.save("sharing", sharing.measure())


def make_mistakes(plan: Plan) -> None:
    trials = []
    for allocator in races.locate(plan.peers_and(MOAT, STRICT)):
        note(f"making mistakes on {allocator.name}")
        trials += mistakes.measure(allocator)
    for compiler in (recompiled.CHECKED, recompiled.ASAN):
        note(f"making mistakes with {compiler}")
        trials += mistakes.measure_recompiled(compiler)
    results.save("mistakes", trials)


def count_scaling(plan: Plan) -> None:
    counts: list[Scaling] = []
    uncounted = []
    for allocator in races.locate(plan.peers_and(MOAT)):
        note(f"counting instructions on {allocator.name}")
        try:
            counts += scaling.measure(allocator)
        except valgrind.ValgrindError as error:
            # Scudo reserves more address space than valgrind has. No target needs a peer's counts.
            if allocator.name not in PEERS:
                raise
            note(str(error))
            uncounted.append(Omission(allocator.name, " ".join(str(error).split())))
    results.save("scaling", counts)
    results.save("uncounted", uncounted)


def short_calls(plan: Plan) -> None:
    plan.race("short_calls", ["short_calls"], plan.allocators or [MOAT], RUNS)


def sampling(plan: Plan) -> None:
    if raced := plan.race("sampling", ["slow_allocation"], [MOAT, SAMPLED], RUNS):
        note("counting the instructions of sample=auto")
        # sample=auto goes by the clock, which valgrind distorts. With random=off it counts blocks.
        allocators = [
            replace(each, moat_options=each.options_with("random=off"))
            for name, each in raced.allocators.items()
            if name != GLIBC
        ]
        rounds = min(plan.runs or SAMPLING_ROUNDS, SAMPLING_ROUNDS)
        readings = valgrind.count(plan.pick(SAMPLING_COUNTED), allocators, rounds)
        results.save("sampling-counts", readings)


def default_moat() -> Allocator:
    return next(each for each in races.locate([MOAT]) if each.name == MOAT)


def inspect(plan: Plan) -> None:
    if not (programs := plan.pick(["programs"])):
        note("inspection: -w leaves none of its workloads")
        return
    found = inspection.measure(programs, default_moat(), plan.runs or INSPECTION_RUNS)
    plan.failures += [
        f"{workload} under {tool}: {reason}"
        for (workload, tool), reason in found.failures.items()
        if tool not in inspection.RIVALS
    ]
    results.save("inspection", found.timings)
    results.save("inspection-totals", found.totals)
    results.save("inspection-gaps", found.gaps())


def time_scans(_: Plan) -> None:
    moat, gaps = default_moat(), []

    def fits(case: str, needed: float) -> bool:
        if reason := scans.shortage(needed):
            gaps.append(Gap(case, reason))
        note(f"leaving out {case}: {reason}" if reason else f"scanning {case}")
        return reason is None

    waits: list[Pause] = []
    for mib in pauses.HEAP_MIB:
        if fits(f"Redis with {mib} MiB", (mib << 20) * pauses.MEMORY_FOR_EACH_BYTE):
            waits += pauses.measure(moat, mib)
    times: list[Scan] = []
    for gib in scans.TREE_GIB:
        if fits(f"a tree of {gib} GiB", gib * scans.GIB * scans.MEMORY_FOR_EACH_TREE_BYTE):
            times.append(scans.measure(moat, scans.TREE, gib * scans.GIB))
    nodes = scans.LIST_NODES
    if fits(f"a list of {nodes:,} nodes", nodes * scans.MEMORY_FOR_EACH_NODE):
        times.append(scans.measure(moat, scans.LIST, nodes))
    results.save("pauses", waits)
    results.save("scans", times)
    results.save("scans-gaps", gaps)


PARTS: dict[str, Callable[[Plan], None]] = {
    "race": race,
    "startup": startup,
    "steadiness": steadiness,
    "defences": defences,
    "sharing": count_sharing,
    "mistakes": make_mistakes,
    "scaling": count_scaling,
    "short_calls": short_calls,
    "sampling": sampling,
    "inspection": inspect,
    "scans": time_scans,
    "endurance": endure,
    "cycles": collect_cycles,
    "sandbox": sandbox_codecs,
    "sandbox_users": use_sandboxes,
    "checks": recompile,
}
