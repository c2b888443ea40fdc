"""Runs CPython's own test suite on Moat, and fails on any report or changed result.

With no MODULE, it runs all that need no network, in a network namespace. One that fails on Moat is
run again on glibc, and is excused if the same cases fail there. A report is never excused that way.
"""

import argparse
import json
import re
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from interpreter import Interpreter, Outcome, forbid_core_files, leave_the_network
from modules import CRASH_ON_PURPOSE, LEFT_OUT, QUICK

PASSED, SKIPPED, FAILS_ON_GLIBC = "passed", "skipped itself", "fails on glibc too"
TOO_SLOW = "ran out of time on glibc too"
REPORTED, CHANGED = "REPORTED", "FAILS ON MOAT ALONE"

OVERFLOW = """
import ctypes
malloc = ctypes.CDLL(None).malloc
malloc.restype = ctypes.c_void_p
ctypes.memset(malloc(10), 0, 11)
"""


def is_a_crash(report: dict[str, object]) -> bool:
    """Whether it is of a signal that ended the process, as opposed to a checked call."""
    return report["kind"] in ("fault", "null-pointer") and "fault" in report


def failures(outcome: Outcome) -> set[str]:
    """The cases that failed, and the way that the run ended if it did not finish."""
    cases = set(re.findall(r"^(?:FAIL|ERROR): (\S+ \(\S+\))", outcome.output, re.MULTILINE))
    finished = outcome.status is not None and outcome.status >= 0
    return cases if finished else cases | {f"status {outcome.status}"}


@dataclass
class Suite:
    moat: Interpreter
    glibc: Interpreter
    results: Path

    def require_that_reports_arrive(self) -> None:
        outcome = self.moat.run("-c", OVERFLOW)
        if [report["kind"] for report in outcome.reports] != ["overflow"]:
            sys.exit(f"a deliberate overflow did not give one report: {outcome}")

    def list_modules(self) -> list[str]:
        listed = self.glibc.run("-m", "test", "--list-tests").output.split()
        if not set(QUICK) <= set(listed):
            sys.exit("CPython's tests are missing (Debian package: libpython3.11-testsuite)")
        return listed

    def test(self, allocator: str, name: str, *selection: str) -> Outcome:
        interpreter = self.moat if allocator == "moat" else self.glibc
        outcome = interpreter.run("witness.py", allocator, "--verbose3", *selection)
        ending = "ran out of time" if outcome.status is None else f"status {outcome.status}"
        (self.results / f"{name}.{allocator}.log").write_text(f"{outcome.output}\n{ending}\n")
        saved = self.results / f"{name}.{allocator}.json"
        saved.unlink(missing_ok=True)
        if outcome.reports:
            saved.write_text("".join(f"{json.dumps(report)}\n" for report in outcome.reports))
        return outcome

    def judge_part(self, name: str, *selection: str, crashes: int = 0) -> str:
        outcome = self.test("moat", name, *selection)
        if len(outcome.reports) > crashes or not all(map(is_a_crash, outcome.reports)):
            return REPORTED
        if outcome.status == 0 and "1 test OK." in outcome.output:
            return PASSED
        reference = self.test("glibc", name, *selection)
        if outcome.status is None and reference.status is None:
            return TOO_SLOW
        if reference.status != 0:
            return FAILS_ON_GLIBC if failures(outcome) <= failures(reference) else CHANGED
        return SKIPPED if outcome.status == 0 and "1 test OK." not in reference.output else CHANGED

    def judge(self, module: str) -> str:
        started = time.monotonic()
        cases = CRASH_ON_PURPOSE.get(module, [])
        verdict = self.judge_part(module, *(f"--ignore={case}" for case in cases), module)
        if cases and verdict not in (REPORTED, CHANGED):
            matches = (f"--match={case}" for case in cases)
            apart = self.judge_part(f"{module}.crashes", *matches, module, crashes=len(cases))
            verdict = verdict if apart == PASSED else apart
        sys.stdout.write(f"{module}: {verdict} ({time.monotonic() - started:.0f} s)\n")
        sys.stdout.flush()
        return verdict


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, required=True, help="libmoat.so")
    parser.add_argument("--results", type=Path, required=True, help="a folder for logs and reports")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=600, help="the limit for one module")
    parser.add_argument("--quick", action="store_true", help="a few modules, which must all pass")
    parser.add_argument("modules", nargs="*", metavar="MODULE")
    return parser.parse_args()


def choose_modules(arguments: argparse.Namespace, listed: list[str]) -> list[str]:
    if arguments.quick:
        return QUICK
    reasons = {module: reason for reason, modules in LEFT_OUT.items() for module in modules}
    for module in arguments.modules:
        if module in reasons or module not in listed:
            sys.exit(f"{module} {reasons.get(module, 'is not in the suite')}")
    leave_the_network()
    return arguments.modules or [module for module in listed if module not in reasons]


def main() -> int:
    arguments = parse_arguments()
    if not arguments.library.is_file():
        sys.exit(f"{arguments.library} is missing: run make first")
    arguments.results.mkdir(parents=True, exist_ok=True)
    forbid_core_files()
    # A shell starts a background job with SIGINT ignored, which several modules cannot bear.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    moat = Interpreter(arguments.library, arguments.preset, arguments.seconds)
    suite = Suite(moat, Interpreter(None, "", arguments.seconds), arguments.results)
    modules = choose_modules(arguments, suite.list_modules())
    suite.require_that_reports_arrive()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        verdicts = dict(zip(modules, pool.map(suite.judge, modules), strict=True))

    print(f"\nLogs and reports are in {arguments.results}")
    for verdict, count in Counter(verdicts.values()).items():
        names = [module for module in modules if verdicts[module] == verdict != PASSED]
        print(f"{count} {verdict}", *names)
    allowed = {PASSED} if arguments.quick else {PASSED, SKIPPED, FAILS_ON_GLIBC, TOO_SLOW}
    return 0 if PASSED in verdicts.values() and set(verdicts.values()) <= allowed else 1


if __name__ == "__main__":
    sys.exit(main())
